"""Settle each group of videos: its keeper, and what the others hold and lack beside it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from axdup.catalogue.video_store import VideoStore
from axdup.match.steps import Keepers, Notes
from axdup.match.versions import around_keepers
from axdup.match.videos.best_video import UNREAD, Contender, VideoChooser, longest_first
from axdup.match.videos.examiner import VideoExaminer
from axdup.media.worker import File
from axdup.model.assets import Condition, holds
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Failure
from axdup.model.report import Group, Member
from axdup.model.video_quality import EncodingClues
from axdup.model.videos import PART_OF, SAME_STREAMS, VIDEO_KINDS, Video, VideoMatch

_ITSELF = VideoMatch(SAME_STREAMS, 1.0)


class VideoKeepers(Keepers[Video]):
    def __init__(
        self,
        store: VideoStore,
        chooser: Chooser,
        verify: Callable[[Content, Content], VideoMatch | None],
        notes: Notes,
    ) -> None:
        self._examiner, self._verify, self._notes = VideoExaminer(store), verify, notes
        self._places = chooser.places
        self._chooser = VideoChooser(chooser, self._clues)

    def groups(self, videos: Sequence[Video]) -> Iterator[Group]:
        contenders = [self._contender(video) for video in longest_first(videos)]
        for keeper, versions in around_keepers(contenders, self._keeper, self._verify):
            yield self._group(keeper, versions)

    def _keeper(self, contenders: Sequence[Contender]) -> Contender | None:
        """The best of those that are as complete as the first."""
        longest, *others = contenders
        if longest.video.traits.damage:
            return None
        return self._chooser.best([longest, *(x for x in others if self._is_all_of(longest, x))])

    def _is_all_of(self, longest: Contender, other: Contender) -> bool:
        if other.video.traits.damage:
            return False
        match = self._verify(longest.video.content, other.video.content)
        return match is not None and match.kind != PART_OF

    def _group(self, keeper: Contender, versions: list[tuple[Contender, VideoMatch]]) -> Group:
        rivals = [other for other, match in versions if _is_complete(other, match)]
        if rivals:
            reason = self._chooser.reason(keeper, rivals)
        elif any(other.video.traits.damage for other, _ in versions):
            reason = "not damaged"
        else:
            reason = "the complete one"
        files = [_member(keeper, _ITSELF, reason)]
        files += [self._beside(keeper, version, match) for version, match in versions]
        return Group(
            kind=max((match.kind for _, match in versions), key=VIDEO_KINDS.index),
            digest=keeper.video.content.digest,
            reclaimable_bytes=sum(file.size for file in files if not file.keep),
            files=tuple(files),
        )

    def _beside(self, keeper: Contender, version: Contender, match: VideoMatch) -> Member:
        why_kept = self._places.of(version.video.content.copy.path).why_fixed
        lacks = holds(keeper.assets, version.assets)
        if _is_complete(version, match):
            lacks = (*self._chooser.shortfall(version.video, keeper.video), *lacks)
            # A rule or the sound chooses the keeper, but a finer picture is not given up for it.
            if "resolution" in self._chooser.shortfall(keeper.video, version.video):
                why_kept = why_kept or "has a higher resolution than the keeper"
        member = _member(version, match, why_kept)
        return replace(member, holds=holds(version.assets, keeper.assets), lacks=lacks)

    def _contender(self, video: Video) -> Contender:
        assets = self._examiner.assets(_file(video))
        if isinstance(assets, Failure):
            self._notes.skip_for_now(video.content, assets)
            assets = UNREAD
        if damage := self._examiner.damage(_file(video)):
            assets = replace(assets, condition=Condition(examined=True, damage=damage))
        return Contender(video, assets)

    def _clues(self, one: Video, other: Video) -> EncodingClues:
        ours, theirs = one.traits, other.traits
        if (ours.picture_bytes, ours.frames) == (theirs.picture_bytes, theirs.frames):
            return EncodingClues(close=True)  # the same packets, which need no decoding
        found = self._examiner.clues(_file(one), _file(other), ours, theirs)
        if isinstance(found, Failure):
            self._notes.skip_for_now(other.content, found)
            return EncodingClues()
        return found


def _file(video: Video) -> File:
    return video.content.copy.path, video.content.digest


def _is_complete(version: Contender, match: VideoMatch) -> bool:
    return match.kind != PART_OF and not version.video.traits.damage


def _member(contender: Contender, match: VideoMatch, why_kept: str | None) -> Member:
    content, traits = contender.video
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
        damaged=traits.damage or contender.assets.condition.damage or None,
        seconds=round(traits.seconds, 3),
        start=round(match.start, 3) if match.kind == PART_OF else None,
    )
