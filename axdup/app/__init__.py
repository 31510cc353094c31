"""A function for each thing that a user does. It takes settings and returns records."""
