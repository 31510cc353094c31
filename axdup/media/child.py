"""The process behind a `worker.Decoder`: a request on standard input, an answer on the output."""

import gc
import math
import os
import pickle
import pkgutil
import signal
import sys
import warnings
from collections.abc import Callable

from axdup.fs.errors import Refused
from axdup.fs.system import limit_memory
from axdup.media.worker import Request
from axdup.model.pictures import Failure, UndecodableError

_GRACE_SECONDS = 5
# What gives a function its files, and checks the digest of each, by which results are stored.
_WITH_FILES = {
    "pictures": "axdup.media.pictures.read_picture:call_with_files",
    "videos": "axdup.media.videos.open_video:call_with_files",  # no other process loads FFmpeg
}
_MAX_GIB = {"videos": 4}  # the frames that an 8K video refers to take under half of this


def serve(kind: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(20_000)  # loading the decoders makes many objects, and no garbage
    warnings.simplefilter("ignore")
    if max_gib := _MAX_GIB.get(kind):
        limit_memory(max_gib * 2**30)
    with open(0, "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # some decoders print
        call_with_files = pkgutil.resolve_name(_WITH_FILES[kind])
        while requests.peek(1):
            request = pickle.load(requests)
            # This ends a hang even if the parent is gone.
            signal.alarm(math.ceil(request.seconds) + _GRACE_SECONDS)
            answer = _answer(request, call_with_files, max_gib)
            signal.alarm(0)
            pickle.dump(answer, answers)
            answers.flush()


def _answer(
    request: Request, call_with_files: Callable[..., object], max_gib: int | None
) -> object:
    try:
        function = pkgutil.resolve_name(request.function)
    except ImportError as error:  # which says nothing about the file
        return Failure(f"Cannot be decoded: {_words(error)}", lasting=False)
    files = [(os.fsdecode(path), digest) for path, digest in request.files]
    try:
        return call_with_files(function, files, request.arguments)
    except Refused as error:
        return Failure(_words(error), lasting=False)
    except UndecodableError as error:
        return Failure(_words(error), lasting=True)
    except MemoryError:
        limit = f" (the limit is {max_gib} GiB)" if max_gib else ""
        return Failure(f"Not enough memory to decode it{limit}", lasting=False)
    except Exception as error:  # noqa: BLE001 - decoders raise all sorts on damaged files
        return Failure(f"Cannot be decoded: {_words(error)}", lasting=True)


def _words(error: Exception) -> str:
    """A decoder's message may quote the file, and so hold anything."""
    return "".join(filter(str.isprintable, str(error)))[:200] or type(error).__name__


if __name__ == "__main__":
    serve(sys.argv[1])
