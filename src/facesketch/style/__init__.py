"""Styles: one artist's pairs, and whatever was trained from them."""
