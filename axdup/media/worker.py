"""Decode in a child process, so that a decoder's crash or hang costs one file only."""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import closing
from typing import Any, Literal

from blake3 import blake3

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.opened import Opened
from axdup.model.pictures import Failure

Task = Literal["fingerprint", "pixels", "preview"]

_SECONDS = 300
_local = threading.local()


def run(task: Task, path: str, digest: str, *arguments: object) -> Any:
    """The task's result for a file that must still have this digest, or a Failure."""
    child = getattr(_local, "child", None)
    if not child or _local.parent != os.getpid() or child.poll() is not None:
        child = _local.child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        _local.parent = os.getpid()
    assert child.stdin and child.stdout
    try:
        pickle.dump((task, os.fsencode(path), digest, arguments), child.stdin)
        child.stdin.flush()
        answer = select.poll()
        answer.register(child.stdout)
        if answer.poll(_SECONDS * 1000):
            return pickle.load(child.stdout)
        why = f"Decoding took over {_SECONDS} s"
    except (EOFError, OSError, pickle.UnpicklingError):
        why = "The decoder crashed"
    child.kill()
    child.wait()
    return Failure(why, lasting=False)  # it may only have been short of memory


def _perform(task: Task, path: str, digest: str, arguments: tuple[Any, ...]) -> object:
    from axdup.media import decode, fingerprint, pixels, preview

    functions: dict[Task, Any] = {
        "fingerprint": fingerprint.fingerprint,
        "pixels": pixels.pixel_digest,
        "preview": preview.preview,
    }
    try:
        with closing(Opened(path)) as opened:
            if opened.status.st_size > decode.MAX_BYTES:
                return Failure("Over the limit of 2 GiB for a picture", lasting=True)
            with open(opened.descriptor, "rb", closefd=False) as file:
                data = file.read()
    except Refused as error:
        return Failure(str(error), lasting=False)
    except OSError as error:
        return Failure(reason(error), lasting=False)
    if blake3(data).hexdigest() != digest:  # results are stored by digest
        return Failure(CHANGED, lasting=False)
    try:
        return functions[task](data, path, *arguments)
    except decode.UndecodableError as error:
        return Failure(str(error), lasting=True)
    except MemoryError:
        return Failure("Not enough memory to decode it", lasting=False)
    except Exception as error:  # noqa: BLE001 - decoders raise all sorts on damaged files
        words = "".join(filter(str.isprintable, str(error)))[:200]
        return Failure(f"Cannot be decoded: {words or type(error).__name__}", lasting=True)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    with open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # some decoders print
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            task, path, digest, arguments = pickle.load(sys.stdin.buffer)
            pickle.dump(_perform(task, os.fsdecode(path), digest, arguments), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
