"""The process that decodes for `worker`: a request on standard input, an answer on the output."""

import os
import pickle
import signal
import warnings
from contextlib import closing

from blake3 import blake3

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.opened import Opened
from axdup.media.decode import MAX_BYTES, UndecodableError
from axdup.media.fingerprint import fingerprint
from axdup.media.pixels import pixel_digest
from axdup.media.preview import preview
from axdup.media.worker import Request
from axdup.model.pictures import Failure, Fingerprint, Preview


def _read(path: str, digest: str) -> bytes | Failure:
    try:
        with closing(Opened(path)) as opened:
            if opened.status.st_size > MAX_BYTES:
                return Failure("Over the limit of 2 GiB for a picture", lasting=True)
            with open(opened.descriptor, "rb", closefd=False) as file:
                data = file.read()
    except Refused as error:
        return Failure(str(error), lasting=False)
    except OSError as error:
        return Failure(reason(error), lasting=False)
    if blake3(data).hexdigest() != digest:  # results are stored by digest
        return Failure(CHANGED, lasting=False)
    return data


def _answer(request: Request) -> Fingerprint | Preview | str | Failure:
    path = os.fsdecode(request.path)
    data = _read(path, request.digest)
    if isinstance(data, Failure):
        return data
    try:
        match request.task:
            case "fingerprint":
                return fingerprint(data, path)
            case "pixels":
                return pixel_digest(data)
            case "preview":
                return preview(data, path, request.side)
    except UndecodableError as error:
        return Failure(str(error), lasting=True)
    except MemoryError:
        return Failure("Not enough memory to decode it", lasting=False)
    except Exception as error:  # noqa: BLE001 - decoders raise all sorts on damaged files
        words = "".join(filter(str.isprintable, str(error)))[:200]
        return Failure(f"Cannot be decoded: {words or type(error).__name__}", lasting=True)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    with open(0, "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # some decoders print
        while requests.peek(1):
            pickle.dump(_answer(pickle.load(requests)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
