"""From candidate pairs to groups in which every member is verified against the keeper."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from axdup.catalogue.pictures import PictureStore
from axdup.match.pictures import library
from axdup.match.pictures.library import Picture
from axdup.match.pictures.verify import compare
from axdup.media import worker
from axdup.model.keeper import Protection
from axdup.model.pictures import KINDS, Failure, Fingerprint, Match, Verdict
from axdup.model.report import Group, Member


class Matcher:
    """Pictures go by their place in `pictures`, so that a lower number is a better keeper."""

    def __init__(self, pictures: Sequence[Picture], store: PictureStore) -> None:
        self._pictures, self._store = pictures, store
        self._fingerprint = functools.lru_cache(256)(store.fingerprint)
        self.verified = 0
        self.reusable = True

    def match(self, one: int, other: int) -> Match | None:
        pair = sorted((self._pictures[one].content, self._pictures[other].content))
        if pair[0].families & pair[1].families:
            return None  # a RAW and the JPEG beside it are companions
        digests = pair[0].digest, pair[1].digest
        if known := self._store.verdict(*digests):
            return known.match
        self.verified += 1
        a, b = map(self._fingerprint, digests)
        match = compare(a, b)
        if _may_have_equal_pixels(a, b, match):
            pixels = [self._pixels(content) for content in pair]
            if None in pixels:
                self.reusable = False
                return match
            if pixels[0] and pixels[0] == pixels[1]:
                match = Match("same-pixels", 1.0)
        self._store.add_verdict(*digests, Verdict(match))
        return match

    def _pixels(self, content: library.Content) -> str | None:
        if (pixels := self._store.pixels(content.digest)) is None:
            result = worker.run("pixels", content.copy.path, content.digest)
            if isinstance(result, Failure) and not result.lasting:
                return None
            pixels = "" if isinstance(result, Failure) else result
            self._store.add_pixels(content.digest, pixels)
        return pixels

    def first_match(self, number: int, leads: Iterable[int]) -> int | None:
        return next((lead for lead in leads if self.match(lead, number)), None)

    def groups(
        self, leads: Mapping[int, list[int]], parents: Mapping[int, int], protection: Protection
    ) -> Iterator[Group]:
        """`parents` has each picture's `first_match`, which is most of the verifying."""
        keeper_of: dict[int, int] = {}
        members: dict[int, list[tuple[int, Match]]] = defaultdict(list)
        families: dict[int, set[str]] = defaultdict(set)
        for number in sorted(parents):
            own = self._pictures[number].content.families
            # A lead that has joined a group stands for its keeper, so resemblance never chains.
            keepers = sorted({keeper_of.get(n, n) for n in leads[number] if n >= parents[number]})
            for keeper in keepers:
                if not own & families[keeper] and (match := self.match(keeper, number)):
                    keeper_of[number] = keeper
                    members[keeper].append((number, match))
                    families[keeper] |= own
                    break
        return (self._group(keeper, found, protection) for keeper, found in members.items())

    def _group(self, number: int, found: list[tuple[int, Match]], protection: Protection) -> Group:
        keeper = self._pictures[number]
        why = library.reason(keeper, self._pictures[found[0][0]])
        files = [_member(keeper, Match(KINDS[0], 1.0), why)]
        for other, match in found:
            picture = self._pictures[other]
            files.append(_member(picture, match, protection.of(picture.content.copy.path)))
        kind = max((match.kind for _, match in found), key=KINDS.index)
        going = sum(file.size for file in files if not file.keep)
        return Group(kind, keeper.content.digest, going, tuple(files))


def _may_have_equal_pixels(a: Fingerprint, b: Fingerprint, match: Match | None) -> bool:
    """Which takes a full decode to prove."""
    if (a.traits.width, a.traits.height) != (b.traits.width, b.traits.height):
        return False
    if "RAW" in (a.traits.format, b.traits.format):
        return False
    # A JPEG is decoded small, so its thumbnail differs a little from another format's.
    one_jpeg = (a.traits.format == "JPEG") != (b.traits.format == "JPEG")
    return a.grey == b.grey or bool(one_jpeg and match and match.kind == "same-photo")


def _member(picture: Picture, match: Match, why: str | None) -> Member:
    content, traits = picture.content, picture.traits
    return Member(
        *(content.copy.path, content.size, bool(why), why),
        digest=content.digest,
        kind=match.kind,
        score=match.score,
        width=traits.width,
        height=traits.height,
    )
