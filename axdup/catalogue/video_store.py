"""What was derived from videos."""

import zlib
from collections.abc import Collection, Iterable, Sequence

import msgspec
from blake3 import blake3

from axdup.catalogue.derived_store import DerivedStore
from axdup.model.pictures import Failure
from axdup.model.video_rule import DAMAGE_DERIVATION
from axdup.model.videos import (
    OUTLINE_DERIVATION,
    STRETCH_DERIVATION,
    VIDEO_VERDICT_DERIVATION,
    Outline,
    VideoTraits,
    VideoVerdict,
)

_SCHEMA = """
CREATE TABLE outlines (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    traits TEXT NOT NULL,      -- JSON
    outline BLOB NOT NULL,     -- MessagePack; deflated
    PRIMARY KEY (digest, derivation)
);
CREATE TABLE undecodable (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,  -- of the outline that could not be made
    reason TEXT NOT NULL,
    PRIMARY KEY (digest, derivation)
) WITHOUT ROWID;
CREATE TABLE stretches (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    number INTEGER NOT NULL,
    frames BLOB NOT NULL,      -- deflated
    PRIMARY KEY (digest, derivation, number)
);
CREATE TABLE derived (
    one TEXT NOT NULL,
    other TEXT NOT NULL,       -- empty for what is derived from one content
    derivation TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (one, other, derivation)
);
"""


class VideoStore(DerivedStore):
    FILENAME = "videos.sqlite"
    VERSION = 1
    SCHEMA = _SCHEMA
    BY_DIGEST, BY_PAIR = ("outlines", "undecodable", "stretches"), "derived"

    def outline(self, digest: str) -> Outline | None:
        found = self._get("outlines", "outline", digest, OUTLINE_DERIVATION)
        return msgspec.msgpack.decode(zlib.decompress(found), type=Outline) if found else None

    def outlines(self, digests: Iterable[str]) -> list[Outline]:
        """Each of them must have one."""
        outlines = []
        for digest in digests:
            found = self.outline(digest)
            assert found
            outlines.append(found)
        return outlines

    def traits(self, digest: str) -> VideoTraits | None:
        """Those of `outline`."""
        found = self._get("outlines", "traits", digest, OUTLINE_DERIVATION)
        return msgspec.json.decode(found, type=VideoTraits) if found else None

    def add_outline(self, digest: str, result: Outline | Failure) -> None:
        """A failure that may pass is not stored."""
        if isinstance(result, Outline):
            traits = msgspec.json.encode(result.traits).decode()
            packed = zlib.compress(msgspec.msgpack.encode(result), 1)
            self._commit("outlines", digest, OUTLINE_DERIVATION, traits, packed)
        elif result.lasting:
            self._commit("undecodable", digest, OUTLINE_DERIVATION, result.reason)

    def failures(self) -> dict[str, str]:
        """Why each digest has no outline, where another try would end the same way."""
        query = "SELECT digest, reason FROM undecodable WHERE derivation = ?"
        return dict(self.db.execute(query, (OUTLINE_DERIVATION,)))

    def untried(self, digests: Collection[str]) -> set[str]:
        outlined = self._digests("outlines", OUTLINE_DERIVATION)
        return set(digests).difference(outlined, self.failures())

    def stretches(self, digest: str, first: int, count: int) -> dict[int, bytes]:
        """Those that are stored, by number."""
        query = """
            SELECT number, frames FROM stretches
            WHERE digest = ? AND derivation = ? AND number BETWEEN ? AND ?"""
        # SQLite would take one of numpy's integers for a blob.
        rows = self.db.execute(
            query, (digest, STRETCH_DERIVATION, int(first), int(first + count - 1))
        )
        return {number: zlib.decompress(frames) for number, frames in rows}

    def add_stretches(self, digest: str, first: int, stretches: Sequence[bytes]) -> None:
        with self.db:
            for number, frames in enumerate(stretches, first):
                self._put("stretches", digest, STRETCH_DERIVATION, number, zlib.compress(frames, 1))

    def verdict(self, whole: str, version: str) -> VideoVerdict | None:
        """None if the pair has not been verified in this order."""
        found = self.derived(whole, version, VIDEO_VERDICT_DERIVATION)
        return msgspec.json.decode(found, type=VideoVerdict) if found else None

    def add_verdict(self, whole: str, version: str, verdict: VideoVerdict) -> None:
        self.add_derived(whole, version, VIDEO_VERDICT_DERIVATION, msgspec.json.encode(verdict))

    def derived(self, one: str, other: str, derivation: str) -> bytes | None:
        found: bytes | None = self._get_of_pair("value", one, other, derivation)
        return found

    def add_derived(self, one: str, other: str, derivation: str, value: bytes) -> None:
        self._commit("derived", one, other, derivation, value)

    def known_damage(self) -> str:
        """It changes when a clean finds a video damaged, which bears on the next scan's keepers."""
        query = "SELECT one FROM derived WHERE derivation = ? ORDER BY one"
        digests = "".join(one for (one,) in self.db.execute(query, (DAMAGE_DERIVATION,)))
        return blake3(digests.encode()).hexdigest(16)
