"""The extensions that a scan takes by default, for users' own build scripts."""

from axdup.model.filetypes import MEDIA_EXTENSIONS

__all__ = ["MEDIA_EXTENSIONS"]
