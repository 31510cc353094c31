"""The one list of what only says how a file was written, for pictures and for videos.

It is all that a version may have and its keeper lack. An entry belongs here only if a program
writes it unasked, and it tells nothing of the photo, of who made it or of what was done to it.
Raise ASSETS_DERIVATION and VIDEO_ASSETS_DERIVATION when the list changes.
"""
