"""Pass large values to a job.

Options are slow at 100,000 names. So the parent saves the value in its own folder for as long as
it runs, and the option is only a key that changes when the value does.
"""

import os
import pickle
from contextlib import suppress
from typing import TypeVar

from axdup.engine.exax import Job

_FILENAME = "handover.pickle"

_Value = TypeVar("_Value")


def give(job: Job, value: object) -> None:
    clear(job)  # ext4 flushes a file to disk when it is overwritten in place
    with open(job.filename(_FILENAME), "wb") as file:
        pickle.dump(value, file, 5)


def take(job: Job, kind: type[_Value]) -> _Value:
    value = job.parent.load(_FILENAME)
    assert isinstance(value, kind)
    return value


def clear(job: Job) -> None:
    with suppress(FileNotFoundError):
        os.unlink(job.filename(_FILENAME))


def workdir(job: Job) -> str:
    return str(os.path.dirname(job.path))
