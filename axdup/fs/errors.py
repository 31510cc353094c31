"""Why one file could not be read or changed."""

CHANGED = "Changed while it was being scanned"


def reason(error: OSError) -> str:
    """The system's words for an error, without the path that `str` would add unquoted."""
    return error.strerror or str(error)


class Refused(Exception):
    """One file is left as it is, and the work goes on. The message says why."""


def explain(error: Refused | OSError) -> str:
    return reason(error) if isinstance(error, OSError) else str(error)
