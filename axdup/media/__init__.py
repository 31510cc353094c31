"""Decode pictures and videos, and read their tags. worker.py keeps decoders in child processes."""
