"""Pretrained files, and the networks that several parts use."""
