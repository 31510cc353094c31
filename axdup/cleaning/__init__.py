"""Clean: turn a report into a plan, and have the executor carry it out."""
