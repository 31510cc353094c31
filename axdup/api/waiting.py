"""`--no-wait`, for the Python functions."""

from contextlib import AbstractContextManager

from axdup.catalogue.state_folder import refusing_to_wait


def no_wait() -> AbstractContextManager[None]:
    """In this `with` block, a function raises AxdupError where it would wait for another command.

    It holds for the calling thread only.
    """
    return refusing_to_wait()
