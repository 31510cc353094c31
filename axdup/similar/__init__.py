"""The same photo in other files: decode, describe, find candidates, verify, group."""
