"""Versions of a picture: resized, cropped, turned, or saved again."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.match.bursts.find_bursts import find_bursts
from axdup.match.pictures.best_picture import PictureKeepers, best_first
from axdup.match.pictures.candidates import Index, Pairs, leads_of, of_pictures
from axdup.match.pictures.verify import compare, may_match
from axdup.match.steps import Bursts, Matcher, Runner
from axdup.match.versions import Leads, Notes, Verify, with_twins
from axdup.media.pictures import picture_calls
from axdup.model.filetypes import is_picture
from axdup.model.keeper import Content
from axdup.model.pictures import KINDS, SAME_PIXELS, Failure, Fingerprint, Match, Picture, Verdict
from axdup.model.report import Skipped

_SEARCH_BATCH = 250  # pictures; enough that many windows go to each cluster
_NEVER_MISREAD = ("JPEG", "RAW")  # see `revisit`


class Look(NamedTuple):
    """A picture with transparent parts has two: on white and on black."""

    number: int  # of the picture
    digest: str
    on_black: bool

    def fingerprint(self, store: PictureStore) -> Fingerprint:
        found = store.fingerprint(self.digest)
        return found.on_black if self.on_black and found.on_black else found


class PictureMatcher(Matcher[Picture, PictureStore]):
    UNIT = " pictures"
    FINGERPRINTING = "Decoding"
    BATCH = 16

    def store(self) -> PictureStore:
        return PictureStore(self.workdir)

    def is_wanted(self, path: str) -> bool:
        return is_picture(path)

    def lacking(self, store: PictureStore, contents: Sequence[Content]) -> list[Content]:
        digests = store.untried([content.digest for content in contents])
        for digest in store.without_assets():  # fingerprinted by the first release
            if (traits := store.traits(digest)) and traits.format not in _NEVER_MISREAD:
                digests.add(digest)
        return [content for content in contents if content.digest in digests]

    def fingerprint(self, store: PictureStore, content: Content) -> Failure | None:
        """A thumbnail that the camera embedded will do."""
        if store.traits(content.digest):
            revisit(store, *content.file)
            return None
        seen = picture_calls.glance(*content.file)
        store.add_all({content.digest: seen})
        return seen.glance if isinstance(seen.glance, Failure) else None

    def ranked(self, store: PictureStore, contents: Iterable[Content]) -> list[Picture]:
        known = ((content, store.traits(content.digest)) for content in contents)
        return best_first(
            (one, traits) for one, traits in known if traits and not traits.featureless
        )

    def propose(
        self, store: PictureStore, items: Sequence[Picture], turn: int, runner: Runner
    ) -> Leads:
        see_through = store.see_through()
        looks = [Look(number, item.content.digest, False) for number, item in enumerate(items)]
        looks += [look._replace(on_black=True) for look in looks if look.digest in see_through]
        progress.stage("Searching", len(looks), self.UNIT)
        numbers, found = np.array([look.number for look in looks], np.intp), []
        batches = [
            dict(enumerate(looks[start : start + _SEARCH_BATCH], start))
            for start in range(0, len(looks), _SEARCH_BATCH)
        ]
        with threadpool_limits(1):  # the products are too small to gain from threads
            search = partial(self._search, Index(look.fingerprint(store) for look in looks))
            for batch, pairs in zip(batches, runner(search, batches), strict=True):
                found.append(of_pictures(pairs, numbers))
                progress.advance(len(batch))
        return with_twins(leads_of(found), map(_shape_of, items))

    def _search(self, index: Index, looks: dict[int, Look]) -> Pairs:
        with self.store() as store:
            return index.search({place: look.fingerprint(store) for place, look in looks.items()})

    def bursts(self, items: Sequence[Picture], leads: Leads, runner: Runner) -> Bursts:
        return find_bursts(self, items, leads, runner)

    def verifier(self, store: PictureStore, notes: Notes) -> Verify:
        return Verifier(store, notes).verify

    def keepers(self, store: PictureStore, notes: Notes) -> PictureKeepers:
        return PictureKeepers(store, self.chooser, Verifier(store, notes).verify, notes)


def revisit(store: PictureStore, path: str, digest: str) -> None:
    """Correct a fingerprint of the first release, which has no assets, if it is one of a few.

    That release overlooked an AVIF's crop box, a HEIF's further pictures, a TIFF's 12 bits, and
    that what is transparent may be shown as black. A picture that cannot be read is left so.
    """
    traits = store.traits(digest)
    if traits is None or traits.format in _NEVER_MISREAD:
        return
    assets = picture_calls.assets(path, digest, examine=False)
    if isinstance(assets, Failure):
        return
    carried = assets.container
    is_affected = (
        carried.transparency
        or carried.frames != traits.frames
        or traits.format == "AVIF"
        or (traits.format == "TIFF" and carried.bit_depth == 12)
    )
    if not is_affected:
        store.add_assets(digest, assets)
    elif (seen := picture_calls.glance(path, digest)).assets:
        store.forget(digest)
        store.add_all({digest: seen})


def _shape_of(picture: Picture) -> tuple[int, int, int] | None:
    """Damage can change a JPEG's looks too much for the index, but seldom changes its length."""
    traits = picture.traits
    return (picture.content.size, traits.width, traits.height) if traits.format == "JPEG" else None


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
                match = SAME_PIXELS
        self._store.add_verdict(one.digest, other.digest, Verdict(match))
        return match

    def _decode(self, content: Content) -> Fingerprint | None:
        if content.digest not in self._failures:
            result = picture_calls.fingerprint(*content.file)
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
            result = picture_calls.pixel_digest(*content.file)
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
