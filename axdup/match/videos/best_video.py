"""The merits by which one version of a video is a better keeper than another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from axdup.catalogue.video_store import VideoStore
from axdup.match.best_version import UNREAD, Keepers, Merit, member
from axdup.match.examiner import VideoExaminer
from axdup.model.assets import BETTER_SOUND, Assets, Condition, holds, tags_held
from axdup.model.keeper import MOST_ASSETS, Content
from axdup.model.pictures import Failure
from axdup.model.report import Member
from axdup.model.video_rule import has_richer_sound, seems_converted, shortfall
from axdup.model.videos import (
    PART_OF,
    SAME_STREAMS,
    VIDEO_KINDS,
    EncodingClues,
    Video,
    VideoMatch,
    VideoTraits,
)

_ITSELF = VideoMatch(SAME_STREAMS, 1.0)


def longest_first(videos: Iterable[Video]) -> list[Video]:
    """The order in which videos are grouped. `VideoKeepers` then settles each group."""

    def rank(video: Video) -> tuple[float | str, ...]:
        content, traits, _ = video
        return bool(traits.damage), -traits.seconds, -content.size, content.copy.path

    return sorted(videos, key=rank)


class VideoKeepers(Keepers[Video, VideoStore, VideoMatch]):
    KINDS = VIDEO_KINDS

    def examined(self, items: Sequence[Video]) -> list[Video]:
        return [item._replace(assets=self._assets(item.content)) for item in longest_first(items)]

    def _assets(self, content: Content) -> Assets:
        examiner = VideoExaminer(self._store)
        assets = self._or_unread(content, examiner.assets(content.file))
        if damage := examiner.damage(content.file):
            assets = replace(assets, condition=Condition(examined=True, damage=damage))
        return assets

    def keeper(self, items: Sequence[Video]) -> Video | None:
        """The best of those that are as complete as the first."""
        longest, *others = items
        if longest.traits.damage:
            return None
        return self.best([longest, *(x for x in others if self._is_all_of(longest, x))])

    def _is_all_of(self, longest: Video, other: Video) -> bool:
        match = None if other.traits.damage else self._verify(longest.content, other.content)
        return match is not None and match.kind != PART_OF

    def members(self, keeper: Video, versions: list[tuple[Video, VideoMatch]]) -> Iterator[Member]:
        if rivals := [other for other, match in versions if _is_complete(other, match)]:
            reason = self.reason(keeper, rivals)
        elif any(other.traits.damage for other, _ in versions):
            reason = "not damaged"
        else:
            reason = "the complete one"
        yield _member(keeper, _ITSELF, reason)
        for version, match in versions:
            why_kept = self._chooser.places.of(version.content.copy.path).why_fixed
            held, lacks = holds(version.assets, keeper.assets), holds(keeper.assets, version.assets)
            if _is_complete(version, match):
                lacks = (*self._shortfall(version, keeper), *lacks)
                # A rule or the sound chooses the keeper, but no finer picture is given up for it.
                if "resolution" in self._shortfall(keeper, version):
                    why_kept = why_kept or "has a higher resolution than the keeper"
            yield replace(_member(version, match, why_kept), holds=held, lacks=lacks)

    def _shortfall(self, version: Video, other: Video) -> tuple[str, ...]:
        return shortfall(version.traits, other.traits, self._clues(version, other))

    def _clues(self, one: Video, other: Video) -> EncodingClues:
        ours, theirs = one.traits, other.traits
        if (ours.picture_bytes, ours.frames) == (theirs.picture_bytes, theirs.frames):
            return EncodingClues(close=True)  # the same packets, which need no decoding
        found = VideoExaminer(self._store).clues(one.content.file, other.content.file, ours, theirs)
        if isinstance(found, Failure):
            self._notes.skip_for_now(other.content, found)
            return EncodingClues()
        return found

    def merits(self, own: Video, rival: Video) -> list[Merit]:
        """Among complete videos whose packets are whole."""
        ours, theirs = own.traits, rival.traits
        clues = self._clues(own, rival)
        lacks, container = shortfall(ours, theirs, clues), own.assets.container
        has_camera = bool(own.assets.embedded.camera)
        # An export for an older player has more bits than the phone's own file, and shows no more.
        is_original = has_camera and ours.codec == "hevc" != theirs.codec
        held = set(holds(own.assets, rival.assets))
        return [
            ("has sound", not _has_sound(own)),
            ("the interlaced master", not _is_interlaced_master(own, rival, clues)),
            ("the other is an enlargement", clues.enlarged and theirs.is_smaller_than(ours)),
            ("the highest resolution", "resolution" in lacks),
            ("the highest frame rate", "frame rate" in lacks),
            ("has HDR", not container.tracks.hdr),
            ("has transparency", not ours.display.transparent),
            ("the camera's own format", not is_original),
            ("has no bars", _has_added_bars(ours, theirs)),
            ("the least compressed", "quality" in lacks),
            ("the other repeats frames", clues.padded and theirs.is_slower_than(ours)),
            ("has the camera's tags", not has_camera),
            ("has the most tags", -len(tags_held(own.assets.tags, rival.assets.tags))),
            (MOST_ASSETS, -len(held - {BETTER_SOUND})),
            ("the other was encoded again from it", clues.resaved and ours.bits > theirs.bits),
            ("the other was converted from it", seems_converted(own.assets, rival.assets)),
            ("the least compressed", -ours.bits),
            # Only now, since a converter may raise the figures of a sound that it makes worse.
            ("has the better sound", BETTER_SOUND not in held),
            ("has the better sound", not has_richer_sound(own.assets, rival.assets)),
        ]


def _is_interlaced_master(own: Video, rival: Video, clues: EncodingClues) -> bool:
    """An export for a disc is interlaced too, but then the camera's tags are in the other."""
    ours, theirs = own.assets.embedded, rival.assets.embedded
    if not own.traits.display.interlaced or rival.traits.display.interlaced:
        return False
    if theirs.camera and not ours.camera:
        return False
    return clues.deinterlaced or bool(ours.taken and not theirs.taken)


def _has_sound(video: Video) -> bool:
    if video.assets == UNREAD:
        return video.traits.sound_bytes > 0
    return video.assets.container.tracks.sound is not None


def _has_added_bars(own: VideoTraits, rival: VideoTraits) -> bool:
    def filled(traits: VideoTraits) -> float:
        return traits.inner_pixels / (traits.width * traits.height)

    has_one_size = (own.width, own.height) == (rival.width, rival.height)
    return not has_one_size and filled(own) < 0.97 * filled(rival)


def _is_complete(version: Video, match: VideoMatch) -> bool:
    return match.kind != PART_OF and not version.traits.damage


def _member(video: Video, match: VideoMatch, why_kept: str | None) -> Member:
    return replace(
        member(video, match, why_kept),
        damaged=video.traits.damage or video.assets.condition.damage or None,
        seconds=round(video.traits.seconds, 3),
        start=round(match.start, 3) if match.kind == PART_OF else None,
    )
