"""The process that decodes for `worker`: a request on standard input, an answer on the output."""

import os
from contextlib import closing
from functools import partial

from blake3 import blake3

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.opened import Opened
from axdup.fs.statuses import packed
from axdup.media.metadata.jpeg import damage, with_end_marker
from axdup.media.parts.picture_assets import all_in_sidecar, assets_of
from axdup.media.pictures.decode import MAX_BYTES, UndecodableError
from axdup.media.pictures.fingerprint import fingerprint, sketch
from axdup.media.pictures.picture_preview import preview
from axdup.media.pictures.picture_soundness import makeup_of_picture
from axdup.media.pictures.pixel_digest import pixel_digest
from axdup.media.pictures.strip import strip
from axdup.media.serving import serve, words
from axdup.media.worker import Loaded, Request
from axdup.model.assets import Tags
from axdup.model.pictures import Failure, Seen
from axdup.model.rule import Finding

_MAX_SIDECAR_BYTES = 32 * 2**20


class _Held:
    """The file that was loaded last."""

    def __init__(self) -> None:
        self._data, self._digest = b"", ""

    def load(self, path: str) -> Loaded | Failure:
        self._data, self._digest = b"", ""
        try:
            with closing(Opened(path)) as opened:
                if (size := opened.status.st_size) > MAX_BYTES:
                    return Failure("Over the limit of 2 GiB for a picture", lasting=True)
                with open(opened.descriptor, "rb", closefd=False) as file:
                    data = file.read(size)
                    status = os.fstat(opened.descriptor)
        except Refused as error:
            return Failure(str(error), lasting=False)
        except OSError as error:
            return Failure(reason(error), lasting=False)
        if len(data) != status.st_size:
            return Failure(CHANGED, lasting=False)
        digest = blake3(data).digest()
        self._data, self._digest = with_end_marker(data), digest.hex()
        return Loaded(digest, packed(status))

    def take(self, path: str, digest: str) -> bytes | Failure:
        if self._digest != digest and isinstance(failure := self.load(path), Failure):
            return failure
        data, is_same = self._data, self._digest == digest  # results are stored by digest
        self._data, self._digest = b"", ""
        return data if is_same else Failure(CHANGED, lasting=False)


def _answer(request: Request, held: _Held) -> object:
    path = os.fsdecode(request.path)
    if request.task == "load":
        return held.load(path)
    if request.task == "sidecar":
        return _sidecar(path)
    data = request.data if request.task == "header" else held.take(path, request.digest)
    if isinstance(data, Failure):
        return data
    try:
        match request.task:
            case "glance":
                quick = None if request.thorough else sketch(data)
                return Seen(quick or fingerprint(data, path), assets_of(data, path, examine=False))
            case "fingerprint":
                return fingerprint(data, path)
            case "pixels":
                return pixel_digest(data)
            case "assets":
                return assets_of(data, path, examine=request.thorough)
            case "header":
                return assets_of(data, path, examine=False).tags
            case "compare":
                return _compare(data, path, request, held)
            case "strip":
                return strip(data, path)
            case "makeup":
                return makeup_of_picture(data, path)
            case "preview":
                return preview(data, path, request.side)
    except UndecodableError as error:
        return Failure(str(error), lasting=True)
    except MemoryError:
        return Failure("Not enough memory to decode it", lasting=False)
    except Exception as error:  # noqa: BLE001 - decoders raise all sorts on damaged files
        if data.startswith(b"\xff\xd8") and (found := damage(data)):
            return Failure(f"Cannot be decoded: it is damaged ({found})", lasting=True)
        return Failure(f"Cannot be decoded: {words(error)}", lasting=True)


def _sidecar(path: str) -> Tags | Failure:
    try:
        with Opened(os.path.realpath(path)) as opened:
            if (size := opened.status.st_size) > _MAX_SIDECAR_BYTES:
                return Failure("Over the limit of 32 MiB for a sidecar", lasting=True)
            with open(opened.descriptor, "rb", closefd=False) as file:
                return all_in_sidecar(file.read(size), path)
    except Exception as error:  # noqa: BLE001 - it may be broken in any way
        return Failure(f"Cannot be read: {words(error)}", lasting=False)


def _compare(data: bytes, path: str, request: Request, held: _Held) -> Finding | Failure:
    from axdup.media.pictures.compare_pixels import compare  # OpenCV is optional, and slow to load

    keeper = os.fsdecode(request.keeper)
    kept = held.take(keeper, request.keeper_digest)
    return kept if isinstance(kept, Failure) else compare(data, path, kept, keeper)


if __name__ == "__main__":
    serve(partial(_answer, held=_Held()))
