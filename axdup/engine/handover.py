"""Pass large values to a job.

Options are slow at 100,000 names. So the parent saves the value in its own folder, and the
option is only a key that changes when the value does.
"""

import marshal
import os
import pickle
from contextlib import suppress
from typing import Any

from blake3 import blake3

_FILENAME = "handover.pickle"


def key_of(value: Any) -> str:
    # Version 2 has no back-references, which would make equal values give different bytes.
    return blake3(marshal.dumps(value, 2)).hexdigest(16)


def give(job: Any, value: object) -> None:
    clear(job)  # ext4 flushes a file to disk when it is overwritten in place
    with open(job.filename(_FILENAME), "wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def take(job: Any) -> Any:
    return job.parent.load(_FILENAME)


def clear(job: Any) -> None:
    with suppress(FileNotFoundError):
        os.unlink(job.filename(_FILENAME))


def workdir(job: Any) -> str:
    return str(os.path.dirname(job.path))
