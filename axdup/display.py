"""For users' own methods: show a file name safely."""

from axdup.model.display import quote

__all__ = ["quote"]
