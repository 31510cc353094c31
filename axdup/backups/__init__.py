"""Drives: name them, verify and repair them, and count the copies on them."""
