"""The process that decodes for `worker`. No other one loads FFmpeg."""

import io
import os
import pkgutil
import signal
from contextlib import ExitStack
from typing import BinaryIO

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.hashed_reads import HashedReads
from axdup.fs.opened import Opened
from axdup.fs.system import limit_memory
from axdup.media.serving import serve, words
from axdup.media.videos.open_video import UnreadableVideo
from axdup.media.videos.worker import Request
from axdup.model.pictures import Failure

_MAX_GIB = 4  # of memory; the frames that an 8K video refers to take under half of it
_GRACE_SECONDS = 5

_digests: dict[tuple[int, ...], str] = {}  # by stamp


def _answer(request: Request) -> object:
    signal.alarm(request.seconds + _GRACE_SECONDS)  # ends a hang even if the parent is gone
    try:
        return _checked(request)
    except Refused:
        return Failure(CHANGED, lasting=False)
    except OSError as error:
        return Failure(reason(error), lasting=False)
    finally:
        signal.alarm(0)


def _checked(request: Request) -> object:
    """Results are stored by digest, so none counts until each file has shown that it has it."""
    with ExitStack() as stack:
        try:
            files = [stack.enter_context(Opened(os.fsdecode(path))) for path, _ in request.files]
        except Refused as error:
            return Failure(str(error), lasting=False)
        stamps = [file.lasting_stamp() or () for file in files]
        reads = list(map(HashedReads, files, map(_digests.get, stamps)))
        readers: list[BinaryIO] = list(map(io.BufferedReader, reads))
        result = _call(request, readers)
        for file, stamp, read, (_, digest) in zip(files, stamps, reads, request.files, strict=True):
            found = read.digest()
            file.require_untouched()
            if stamp:
                _digests[stamp] = found
            if found != digest:
                return Failure(CHANGED, lasting=False)
        return result


def _call(request: Request, files: list[BinaryIO]) -> object:
    function = pkgutil.resolve_name(request.function)
    try:
        return function(*files, *request.arguments)
    except UnreadableVideo as error:
        return Failure(words(error), lasting=True)
    except MemoryError:
        return Failure(f"Not enough memory to decode it (the limit is {_MAX_GIB} GiB)", False)
    except Exception as error:  # noqa: BLE001 - decoders raise all sorts on damaged files
        return Failure(f"Cannot be decoded: {words(error)}", lasting=True)


if __name__ == "__main__":
    limit_memory(_MAX_GIB * 2**30)
    serve(_answer)
