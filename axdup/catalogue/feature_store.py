"""The local features of pictures, and what pairs of pictures both show."""

from collections.abc import Collection, Mapping

import msgspec

from axdup.catalogue.derived_store import DerivedStore
from axdup.model.extras import decoders
from axdup.model.local_features import FEATURES_DERIVATION, OVERLAP_DERIVATION, Features, Overlap
from axdup.model.pictures import Failure

_SCHEMA = """
CREATE TABLE features (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,
    codes BLOB NOT NULL,       -- see model/local_features.py
    spots BLOB NOT NULL,
    grey BLOB NOT NULL,
    PRIMARY KEY (digest, derivation)
);
CREATE TABLE undecodable (
    digest TEXT NOT NULL,
    derivation TEXT NOT NULL,  -- of the features that could not be found
    decoders TEXT NOT NULL,    -- those that were installed
    reason TEXT NOT NULL,
    PRIMARY KEY (digest, derivation)
) WITHOUT ROWID;
CREATE TABLE overlaps (
    one TEXT NOT NULL,         -- the lower digest
    other TEXT NOT NULL,
    derivation TEXT NOT NULL,
    overlap TEXT NOT NULL,     -- JSON; null if neither is inside the other
    PRIMARY KEY (one, other, derivation)
) WITHOUT ROWID;
"""

Pair = tuple[str, str]  # of digests, the lower first


class FeatureStore(DerivedStore):
    FILENAME = "features.sqlite"
    VERSION = 1
    SCHEMA = _SCHEMA
    BY_DIGEST, BY_PAIR = ("features", "undecodable"), "overlaps"

    def failures(self) -> dict[str, str]:
        query = "SELECT digest, reason FROM undecodable WHERE derivation = ? AND decoders = ?"
        return dict(self.db.execute(query, (FEATURES_DERIVATION, decoders())))

    def untried(self, digests: Collection[str]) -> set[str]:
        return set(digests) - self._digests("features", FEATURES_DERIVATION) - set(self.failures())

    def features(self, digest: str) -> Features:
        query = "SELECT codes, spots, grey FROM features WHERE digest = ? AND derivation = ?"
        return Features(*self.db.execute(query, (digest, FEATURES_DERIVATION)).fetchone())

    def add_all(self, results: Mapping[str, Features | Failure]) -> None:
        with self.db:
            for digest, result in results.items():
                if isinstance(result, Features):
                    self._put("features", digest, FEATURES_DERIVATION, *result)
                elif result.lasting:
                    self._put("undecodable", digest, FEATURES_DERIVATION, decoders(), result.reason)

    def overlaps(self, pairs: Collection[Pair]) -> dict[Pair, Overlap | None]:
        """Of those that have been compared."""
        stored = {pair: self._get_of_pair("overlap", *pair, OVERLAP_DERIVATION) for pair in pairs}
        decoder = msgspec.json.Decoder(Overlap | None)
        return {pair: decoder.decode(text) for pair, text in stored.items() if text}

    def add_overlaps(self, found: Mapping[Pair, Overlap | None]) -> None:
        with self.db:
            for pair, overlap in found.items():
                text = msgspec.json.encode(overlap).decode()
                self._put("overlaps", *pair, OVERLAP_DERIVATION, text)
