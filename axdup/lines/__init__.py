"""Sorted, unique lines from inputs larger than memory: sorted runs, then a merge by key range."""
