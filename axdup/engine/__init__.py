"""Where axdup meets ExAx."""
