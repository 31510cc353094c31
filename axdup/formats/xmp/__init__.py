"""Write XMP sidecars, and join two of them."""
