"""Answer questions from the catalogue."""
