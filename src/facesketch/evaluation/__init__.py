"""Measuring sketches against an artist's."""
