"""Previews, made on demand and cached by digest."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import diskcache
import msgspec

from axdup.media.pictures import picture_calls
from axdup.media.videos import video_calls
from axdup.model.extras import decoders
from axdup.model.filetypes import is_picture, is_video
from axdup.model.pictures import Failure, Preview

SIDES = {"tiny": 240, "small": 480, "large": 2048, "full": 8000}
CACHE_BYTES = 256 * 2**20

_FORMAT = 2  # of an entry, and part of its key
_TROUBLE = (OSError, ValueError, sqlite3.Error, diskcache.Timeout, msgspec.DecodeError)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle any entry that is marked as a pickle."""

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            return None
        return super().fetch(mode, filename, value, read)


class Previews:
    """Only a cache: if it is damaged or its disk is full, pictures are decoded each time."""

    def __init__(self, folder: str, limit: int = CACHE_BYTES) -> None:
        self._folder, self._limit, self._decoders = Path(folder), limit, decoders()

    @cached_property
    def _cache(self) -> diskcache.Cache:
        return diskcache.Cache(
            str(self._folder / "previews"),
            disk=_BytesOnly,
            size_limit=self._limit,
            eviction_policy="least-recently-used",
        )

    def _key(self, digest: str, size: str, times: Sequence[float]) -> str:
        return f"{_FORMAT} {digest} {SIDES[size]} {self._decoders} {list(times)}"

    def cached(
        self, digest: str, size: str, times: Sequence[float] = ()
    ) -> Preview | Failure | None:
        with suppress(*_TROUBLE):
            entry = self._cache.get(self._key(digest, size, times))
            if isinstance(entry, bytes):
                found: Preview | str = msgspec.msgpack.decode(entry, type=Preview | str)
                return Failure(found, lasting=True) if isinstance(found, str) else found
        return None

    def make(
        self, digest: str, size: str, paths: Iterable[str], times: Sequence[float] = ()
    ) -> Preview | Failure:
        """From the first of the paths that still has this digest. `times` are in a video."""
        result: Preview | Failure = Failure("Not a picture", lasting=True)
        for path in paths:
            if is_picture(path):
                result = picture_calls.preview(path, digest, SIDES[size])
            elif is_video(path):
                result = video_calls.preview(path, digest, SIDES[size], times)
            else:
                continue
            if isinstance(result, Preview) or result.lasting:
                if size != "full":  # one of these would push out hundreds of thumbnails
                    self._store(self._key(digest, size, times), result)
                break
        return result

    def _store(self, key: str, result: Preview | Failure) -> None:
        entry = result.reason if isinstance(result, Failure) else result
        with suppress(*_TROUBLE):
            self._cache.set(key, msgspec.msgpack.encode(entry))
