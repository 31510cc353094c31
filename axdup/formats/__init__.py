"""Records as text, JSON and CSV."""
