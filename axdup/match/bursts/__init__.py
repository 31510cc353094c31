"""Shots of one moment: which belong together, which is best, and which sets are wanted whole."""
