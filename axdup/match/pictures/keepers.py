"""Settle each group of versions: its keeper, and what the others hold and lack beside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from axdup.catalogue.picture_store import PictureStore
from axdup.match.pictures.assets import examined_assets
from axdup.match.pictures.best_picture import Contender, Picture, VersionChooser, held_by
from axdup.match.steps import Keepers, Notes
from axdup.match.versions import around_keepers
from axdup.media.pictures import picture_calls
from axdup.media.pictures.compare_quality import compare_quality
from axdup.model.assets import Assets
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import KINDS, Failure, Match, QualityClues, Strip
from axdup.model.report import Group, Member

_ITSELF = Match("same-pixels", 1.0)
_STRIPS = 16  # held in memory


class PictureKeepers(Keepers[Picture]):
    def __init__(
        self,
        store: PictureStore,
        chooser: Chooser,
        verify: Callable[[Content, Content], Match | None],
        notes: Notes,
    ) -> None:
        self._store, self._verify, self._notes = store, verify, notes
        self._places = chooser.places
        self._chooser = VersionChooser(chooser, self._trace)
        self._strip = lru_cache(_STRIPS)(self._read_strip)

    def study(self, one: Picture, other: Picture) -> None:
        self._chooser.decide(self._contender(one), self._contender(other))

    def groups(self, pictures: Sequence[Picture]) -> Iterator[Group]:
        contenders = [self._contender(picture) for picture in pictures]
        for keeper, versions in around_keepers(contenders, self._chooser.best, self._verify):
            yield self._group(keeper, versions)

    def _group(self, keeper: Contender, versions: list[tuple[Contender, Match]]) -> Group:
        others = [version for version, _ in versions]
        files = [_member(keeper, _ITSELF, self._chooser.reason(keeper, others))]
        finest = self._chooser.best([keeper, *others], by_rules=False)
        for version, match in versions:
            why_kept = self._places.of(version.picture.content.copy.path).why_fixed
            # A rule chooses the keeper, but does not give up the best picture for it.
            if version is finest and not why_kept:
                for lack in self._chooser.shortfall(keeper.picture, version.picture):
                    why_kept = f"has a higher {lack} than the keeper"
            shortfall = self._chooser.shortfall(version.picture, keeper.picture)
            holds, lacks = held_by(version, keeper), (*shortfall, *held_by(keeper, version))
            files.append(_member(version, match, why_kept, holds, lacks))
        return Group(
            kind=max((match.kind for _, match in versions), key=KINDS.index),
            digest=keeper.picture.content.digest,
            reclaimable_bytes=sum(file.size for file in files if not file.keep),
            files=tuple(files),
        )

    def _contender(self, picture: Picture) -> Contender:
        content = picture.content
        assets = examined_assets(self._store, content.copy.path, content.digest)
        if isinstance(assets, Failure):
            self._notes.skip_for_now(content, assets)
            assets = Assets(unreadable_tags=True)
        return Contender(picture, assets)

    def _trace(self, one: Picture, other: Picture) -> QualityClues:
        if one.content.digest > other.content.digest:
            return self._trace(other, one).swapped()
        digests = one.content.digest, other.content.digest
        if (found := self._store.clues(*digests)) is None:
            ours, theirs = self._strip(one.content), self._strip(other.content)
            if not (ours and theirs):
                return QualityClues()
            found = compare_quality(ours, theirs)
            self._store.add_clues(*digests, found)
        return found

    def _read_strip(self, content: Content) -> Strip | None:
        found = picture_calls.strip(content.copy.path, content.digest)
        if isinstance(found, Failure):
            self._notes.skip_for_now(content, found)
            return None
        return found


def _member(
    contender: Contender,
    match: Match,
    why_kept: str | None,
    holds: tuple[str, ...] = (),
    lacks: tuple[str, ...] = (),
) -> Member:
    content, traits = contender.picture
    return Member(
        path=content.copy.path,
        size=content.size,
        keep=why_kept is not None,
        reason=why_kept,
        digest=content.digest,
        kind=match.kind,
        score=match.score,
        width=traits.width,
        height=traits.height,
        holds=holds,
        lacks=lacks,
        damaged=contender.assets.condition.damage or None,
    )
