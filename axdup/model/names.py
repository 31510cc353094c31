"""File names, as they are matched with each other."""

import unicodedata


def composed(name: str) -> str:
    """A Mac writes "é" as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in how their accents are written."""
    return name.lower() if name.isascii() else composed(composed(name).casefold())
