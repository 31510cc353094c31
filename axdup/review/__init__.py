"""The review: its groups, the choices that a person makes, and what a clean then does."""
