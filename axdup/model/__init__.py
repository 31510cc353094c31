"""Frozen records, and the rules that need no disk."""
