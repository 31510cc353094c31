"""The public functions. Like a command, each calls one use case, and holds no rule."""
