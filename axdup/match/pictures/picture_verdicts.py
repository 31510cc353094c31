"""Verdicts on pairs of pictures, each reached only once."""

from collections.abc import Iterator

from axdup.catalogue.picture_store import PictureStore
from axdup.match.pictures.verify import compare, may_match
from axdup.match.steps import Notes
from axdup.media.pictures import picture_calls
from axdup.model.keeper import Content
from axdup.model.pictures import KINDS, Failure, Fingerprint, Match, Verdict
from axdup.model.report import Skipped

_SAME_PIXELS = Match("same-pixels", 1.0)


class Verifier:
    def __init__(self, store: PictureStore, notes: Notes) -> None:
        self._store, self._notes = store, notes
        self._failures = store.failures()

    def verify(self, one: Content, other: Content) -> Match | None:
        if one.digest > other.digest:
            one, other = other, one
        if stored := self._store.verdict(one.digest, other.digest):
            return stored.match
        self._notes.verified += 1
        a, b = self._store.decoded(one.digest), self._store.decoded(other.digest)
        if not (a and b):
            rough = (
                a or self._store.fingerprint(one.digest),
                b or self._store.fingerprint(other.digest),
            )
            if not any(may_match(*pair) for pair in _on_each_ground(*rough)):
                self._store.add_dismissal(one.digest, other.digest)
                return None
            a, b = a or self._decode(one), b or self._decode(other)
            if not (a and b):
                return None
        match = _best_match(a, b)
        if _may_have_equal_pixels(a, b, match):
            ours, theirs = self._pixels(one), self._pixels(other)
            if ours is None or theirs is None:
                self._notes.reusable = False
                return match
            if ours and ours == theirs:
                match = _SAME_PIXELS
        self._store.add_verdict(one.digest, other.digest, Verdict(match))
        return match

    def _decode(self, content: Content) -> Fingerprint | None:
        if content.digest not in self._failures:
            result = picture_calls.fingerprint(content.copy.path, content.digest)
            self._store.add(content.digest, result)
            if isinstance(result, Fingerprint):
                return result
            self._failures[content.digest] = result.reason
            self._notes.reusable &= result.lasting
        self._notes.skipped.add(Skipped(content.copy.path, self._failures[content.digest]))
        return None

    def _pixels(self, content: Content) -> str | None:
        """Empty if they can never be read, and None if they cannot be read now."""
        if (pixels := self._store.pixels(content.digest)) is None:
            result = picture_calls.pixel_digest(content.copy.path, content.digest)
            if isinstance(result, Failure) and not result.lasting:
                return None
            pixels = "" if isinstance(result, Failure) else result
            self._store.add_pixels(content.digest, pixels)
        return pixels


def _on_each_ground(a: Fingerprint, b: Fingerprint) -> Iterator[tuple[Fingerprint, Fingerprint]]:
    yield a, b
    if bool(a.on_black) != bool(b.on_black):  # one may be the other, flattened
        yield a.on_black or a, b.on_black or b


def _best_match(a: Fingerprint, b: Fingerprint) -> Match | None:
    matches = (
        compare(one, other)
        for one, other in _on_each_ground(a, b)
        if not (one.traits.featureless or other.traits.featureless)
    )
    return min(filter(None, matches), key=lambda match: KINDS.index(match.kind), default=None)


def _may_have_equal_pixels(a: Fingerprint, b: Fingerprint, match: Match | None) -> bool:
    """Which takes a full decode to prove."""
    if (a.traits.width, a.traits.height) != (b.traits.width, b.traits.height):
        return False
    if "RAW" in (a.traits.format, b.traits.format):
        return False
    if a.grey == b.grey:
        return True
    # A JPEG is decoded small, so its thumbnail differs a little from another format's.
    one_jpeg = (a.traits.format == "JPEG") != (b.traits.format == "JPEG")
    return one_jpeg and match is not None and match.kind == "same-photo"
