"""What was derived from pictures."""

import zlib
from collections.abc import Collection, Mapping
from typing import ClassVar

import msgspec

from axdup.catalogue.derived_store import DerivedStore
from axdup.model.assets import Assets
from axdup.model.bursts import DETAIL_DERIVATION, OVERLAP_DERIVATION, DetailMap, FrameOverlap
from axdup.model.extras import decoders
from axdup.model.pictures import (
    ASSETS_DERIVATION,
    DISMISSAL_DERIVATION,
    FINGERPRINT_DERIVATION,
    ON_BLACK_DERIVATION,
    PIXELS_DERIVATION,
    QUALITY_DERIVATION,
    SIDE,
    SKETCH_DERIVATION,
    VERDICT_DERIVATION,
    Fingerprint,
    Glance,
    Match,
    QualityClues,
    Seen,
    Sketch,
    Traits,
    Verdict,
)
from axdup.model.rule import FINDING_DERIVATION, Finding

_TABLES_OF_2 = """
CREATE TABLE fingerprints (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    traits TEXT NOT NULL,      -- JSON
    thumbnails BLOB NOT NULL,  -- grey, then colour; deflated
    PRIMARY KEY (digest, derivation)
);
CREATE TABLE undecodable (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,  -- of the fingerprint that could not be made
    decoders TEXT NOT NULL,    -- those that were installed
    reason TEXT NOT NULL,
    PRIMARY KEY (digest, derivation)
) WITHOUT ROWID;
CREATE TABLE pixels (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    pixels TEXT NOT NULL,      -- a digest of the decoded pixels; empty if they cannot be read
    PRIMARY KEY (digest, derivation)
) WITHOUT ROWID;
CREATE TABLE verdicts (
    one TEXT NOT NULL,         -- the lower digest
    other TEXT NOT NULL,
    derivation TEXT NOT NULL,
    kind TEXT,                 -- NULL for different pictures
    score REAL,
    PRIMARY KEY (one, other, derivation)
) WITHOUT ROWID;
"""

# The derivations are spelt out, since they name the code that wrote version 1, and not today's.
_FROM_1 = f"""
{_TABLES_OF_2}
INSERT INTO fingerprints SELECT digest, 'decoded-1', traits, thumbnails FROM pictures;
INSERT INTO pixels SELECT digest, 'pixels-1', pixels FROM pictures WHERE pixels IS NOT NULL;
INSERT INTO undecodable SELECT digest, 'decoded-1', decoders, reason FROM failures;
INSERT INTO verdicts SELECT one, other, 'aligned-1 decoded-1 pixels-1', kind, score FROM pairs;
DROP TABLE pictures;
DROP TABLE failures;
DROP TABLE pairs;
"""

_ADDED_IN_3 = """
CREATE TABLE assets (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    assets TEXT NOT NULL,      -- JSON; those of the content alone, without any sidecar's
    PRIMARY KEY (digest, derivation)
) WITHOUT ROWID;
"""


class PictureStore(DerivedStore):
    FILENAME = "pictures.sqlite"
    VERSION = 3
    SCHEMA = _TABLES_OF_2 + _ADDED_IN_3
    MIGRATIONS: ClassVar[Mapping[int, str]] = {1: _FROM_1, 2: _ADDED_IN_3}
    BY_DIGEST, BY_PAIR = ("fingerprints", "undecodable", "pixels", "assets"), "verdicts"

    def traits(self, digest: str) -> Traits | None:
        """Those of `fingerprint`."""
        for derivation in SKETCH_DERIVATION, FINGERPRINT_DERIVATION:
            if traits := self._get("fingerprints", "traits", digest, derivation):
                return msgspec.json.decode(traits, type=Traits)
        return None

    def failures(self) -> dict[str, str]:
        """Why each digest has no fingerprint, where another try would end the same way."""
        query = "SELECT digest, reason FROM undecodable WHERE derivation = ? AND decoders = ?"
        return dict(self.db.execute(query, (FINGERPRINT_DERIVATION, decoders())))

    def tried(self) -> set[str]:
        """The digests that have a sketch, a fingerprint or a lasting failure."""
        return self._fingerprinted().union(self.failures())

    def _fingerprinted(self) -> set[str]:
        return self._digests("fingerprints", SKETCH_DERIVATION, FINGERPRINT_DERIVATION)

    def untried(self, digests: Collection[str]) -> set[str]:
        return set(digests) - self.tried()

    def fingerprint(self, digest: str) -> Fingerprint:
        """The one to search by. A sketch comes first, so that every scan proposes alike."""
        found = self.sketch(digest) or self.decoded(digest)
        assert found
        return found

    def sketch(self, digest: str) -> Fingerprint | None:
        return self._fingerprint(digest, SKETCH_DERIVATION)

    def decoded(self, digest: str) -> Fingerprint | None:
        """The fingerprint of the picture itself."""
        found = self._fingerprint(digest, FINGERPRINT_DERIVATION)
        if found is None or found.traits.format == "JPEG":
            return found
        return found._replace(on_black=self.on_black(digest))

    def on_black(self, digest: str) -> Fingerprint | None:
        return self._fingerprint(digest, ON_BLACK_DERIVATION)

    def see_through(self) -> set[str]:
        """The digests that have a fingerprint on black."""
        return self._digests("fingerprints", ON_BLACK_DERIVATION)

    def _fingerprint(self, digest: str, derivation: str) -> Fingerprint | None:
        query = "SELECT traits, thumbnails FROM fingerprints WHERE digest = ? AND derivation = ?"
        if not (row := self.db.execute(query, (digest, derivation)).fetchone()):
            return None
        traits, packed = row
        thumbnails = zlib.decompress(packed)
        return Fingerprint(
            traits=msgspec.json.decode(traits, type=Traits),
            grey=thumbnails[: SIDE**2],
            colour=thumbnails[SIDE**2 :],
        )

    def add(self, digest: str, result: Glance) -> None:
        self.add_all({digest: Seen(result)})

    def add_all(self, results: Mapping[str, Seen]) -> None:
        with self.db:
            for digest, (result, assets) in results.items():
                if assets:
                    self._put("assets", digest, ASSETS_DERIVATION, _json(assets))
                if isinstance(result, Sketch):
                    self._insert(digest, SKETCH_DERIVATION, result.fingerprint)
                elif isinstance(result, Fingerprint):
                    self._insert(digest, FINGERPRINT_DERIVATION, result)
                    if result.on_black:
                        self._insert(digest, ON_BLACK_DERIVATION, result.on_black)
                elif result.lasting:
                    key = digest, FINGERPRINT_DERIVATION
                    self._put("undecodable", *key, decoders(), result.reason)

    def without_assets(self) -> set[str]:
        """The digests that were fingerprinted by a release that did not read assets as we do."""
        query = """
            SELECT digest FROM fingerprints WHERE derivation IN (?, ?)
            EXCEPT SELECT digest FROM assets WHERE derivation = ?"""
        rows = self.db.execute(
            query, (SKETCH_DERIVATION, FINGERPRINT_DERIVATION, ASSETS_DERIVATION)
        )
        return {digest for (digest,) in rows}

    def forget(self, digest: str) -> None:
        """All that was derived from its pixels."""
        with self.db as db:
            for table in "fingerprints", "pixels":
                db.execute(f"DELETE FROM {table} WHERE digest = ?", (digest,))
            db.execute("DELETE FROM verdicts WHERE ? IN (one, other)", (digest,))

    def _insert(self, digest: str, derivation: str, fingerprint: Fingerprint) -> None:
        # Deflating would save a seventh of the room, and every scan would pay to inflate it.
        packed = zlib.compress(fingerprint.grey + fingerprint.colour, level=0)
        self._put("fingerprints", digest, derivation, _json(fingerprint.traits), packed)

    def assets(self, digest: str) -> Assets | None:
        """Without any sidecar's, and perhaps not examined."""
        found = self._get("assets", "assets", digest, ASSETS_DERIVATION)
        return msgspec.json.decode(found, type=Assets) if found else None

    def add_assets(self, digest: str, assets: Assets) -> None:
        self._commit("assets", digest, ASSETS_DERIVATION, _json(assets))

    def pixels(self, digest: str) -> str | None:
        found: str | None = self._get("pixels", "pixels", digest, PIXELS_DERIVATION)
        return found

    def add_pixels(self, digest: str, pixels: str) -> None:
        self._commit("pixels", digest, PIXELS_DERIVATION, pixels)

    def verdict(self, one: str, other: str) -> Verdict | None:
        """None if the pair has not been verified."""
        row = self.db.execute(
            "SELECT kind, score FROM verdicts WHERE one = ? AND other = ? AND derivation IN (?, ?)",
            (one, other, VERDICT_DERIVATION, DISMISSAL_DERIVATION),
        ).fetchone()
        if not row:
            return None
        kind, score = row
        return Verdict(Match(kind, score) if kind else None)

    def add_verdict(self, one: str, other: str, verdict: Verdict) -> None:
        kind, score = verdict.match or (None, None)
        self._commit("verdicts", one, other, VERDICT_DERIVATION, kind, score)

    def add_dismissal(self, one: str, other: str) -> None:
        self._commit("verdicts", one, other, DISMISSAL_DERIVATION, None, None)

    def finding(self, version: str, keeper: str) -> Finding | None:
        """A finding has a direction, so its row has the version first, whichever is lower."""
        found = self._get_of_pair("kind", version, keeper, FINDING_DERIVATION)
        return Finding(found) if found else None

    def add_finding(self, version: str, keeper: str, finding: Finding) -> None:
        self._commit("verdicts", version, keeper, FINDING_DERIVATION, finding.value, None)

    def clues(self, one: str, other: str) -> QualityClues | None:
        found = self._get_of_pair("kind", one, other, QUALITY_DERIVATION)
        return msgspec.json.decode(found, type=QualityClues) if found else None

    def add_clues(self, one: str, other: str, clues: QualityClues) -> None:
        self._commit("verdicts", one, other, QUALITY_DERIVATION, _json(clues), None)

    def overlap(self, one: str, other: str) -> FrameOverlap | None:
        """It has a direction, as a finding has."""
        found = self._get_of_pair("kind", one, other, OVERLAP_DERIVATION)
        return msgspec.json.decode(found, type=FrameOverlap) if found else None

    def add_overlap(self, one: str, other: str, overlap: FrameOverlap) -> None:
        self._commit("verdicts", one, other, OVERLAP_DERIVATION, _json(overlap), None)

    def detail(self, digest: str) -> DetailMap | None:
        found = self._get_of_pair("kind", digest, "", DETAIL_DERIVATION)
        return msgspec.json.decode(found, type=DetailMap) if found else None

    def add_detail(self, digest: str, detail: DetailMap) -> None:
        self._commit("verdicts", digest, "", DETAIL_DERIVATION, _json(detail), None)


def _json(record: object) -> str:
    return msgspec.json.encode(record).decode()
