"""Pass large values to a job.

Options are slow at 100,000 names. So the parent saves the value in its own folder, and the
option is only a key that changes when the value does.
"""

import io
import os
import pickle
from contextlib import suppress
from typing import Any

from blake3 import blake3

_FILENAME = "handover.pickle"


def dumps(value: object) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, 5)
    pickler.fast = True  # no back-references, so equal values give equal bytes, and sooner
    pickler.dump(value)
    return buffer.getvalue()


def key_of(value: object) -> str:
    return blake3(dumps(value)).hexdigest(16)


def give(job: Any, value: object) -> None:
    clear(job)  # ext4 flushes a file to disk when it is overwritten in place
    with open(job.filename(_FILENAME), "wb") as file:
        file.write(dumps(value))


def take(job: Any) -> Any:
    return job.parent.load(_FILENAME)


def clear(job: Any) -> None:
    with suppress(FileNotFoundError):
        os.unlink(job.filename(_FILENAME))


def workdir(job: Any) -> str:
    return str(os.path.dirname(job.path))
