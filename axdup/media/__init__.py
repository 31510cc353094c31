"""Decode pictures."""
