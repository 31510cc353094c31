"""The error that users are meant to see."""


class AxdupError(Exception):
    """The work could not be done. The message is one line that says why and what to do."""


class Unwritable(AxdupError):
    """The state folder is read-only, or its disk is full."""


class BadRequest(AxdupError):
    """What was asked for makes no sense, whatever the files are like."""
