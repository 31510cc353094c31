"""The merits by which one version of a video is a better keeper than another."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from axdup.match.best_version import Merit, PairChooser
from axdup.model.assets import BETTER_SOUND, Assets, holds, tags_held
from axdup.model.keeper import Chooser, Content
from axdup.model.video_quality import (
    EncodingClues,
    bits,
    has_richer_sound,
    inner_pixels,
    is_slower,
    is_smaller,
    seems_converted,
    shortfall,
)
from axdup.model.videos import Video, VideoTraits

UNREAD = Assets(unreadable_tags=True)  # those of a video that could not be examined


class Contender(NamedTuple):
    video: Video
    assets: Assets  # with those of its sidecars

    @property
    def content(self) -> Content:
        return self.video.content


def longest_first(videos: Iterable[Video]) -> list[Video]:
    """The order in which videos are grouped. `VideoChooser` then settles each group."""

    def rank(video: Video) -> tuple[float | str, ...]:
        content, traits = video
        return bool(traits.damage), -traits.seconds, -content.size, content.copy.path

    return sorted(videos, key=rank)


class VideoChooser(PairChooser[Contender]):
    """Among complete videos whose packets are whole."""

    def __init__(self, chooser: Chooser, clues: Callable[[Video, Video], EncodingClues]) -> None:
        super().__init__(chooser)
        self._clues = clues

    def shortfall(self, version: Video, other: Video) -> tuple[str, ...]:
        return shortfall(version.traits, other.traits, self._clues(version, other))

    def merits(self, own: Contender, rival: Contender) -> list[Merit]:
        ours, theirs = own.video.traits, rival.video.traits
        clues = self._clues(own.video, rival.video)
        lacks, container = shortfall(ours, theirs, clues), own.assets.container
        has_camera = bool(own.assets.embedded.camera)
        # An export for an older player has more bits than the phone's own file, and shows no more.
        is_original = has_camera and ours.codec == "hevc" != theirs.codec
        held = set(holds(own.assets, rival.assets))
        return [
            ("has sound", not _has_sound(own)),
            ("the interlaced master", not _is_interlaced_master(own, rival, clues)),
            ("the other is an enlargement", clues.enlarged and is_smaller(theirs, ours)),
            ("the highest resolution", "resolution" in lacks),
            ("the highest frame rate", "frame rate" in lacks),
            ("has HDR", not container.tracks.hdr),
            ("has transparency", not ours.display.transparent),
            ("the camera's own format", not is_original),
            ("has no bars", _has_added_bars(ours, theirs)),
            ("the least compressed", "quality" in lacks),
            ("the other repeats frames", clues.padded and is_slower(theirs, ours)),
            ("has the camera's tags", not has_camera),
            ("has the most tags", -len(tags_held(own.assets.tags, rival.assets.tags))),
            ("holds the most", -len(held - {BETTER_SOUND})),
            ("the other was encoded again from it", clues.resaved and bits(ours) > bits(theirs)),
            ("the other was converted from it", seems_converted(own.assets, rival.assets)),
            ("the least compressed", -bits(ours)),
            # Only now, since a converter may raise the figures of a sound that it makes worse.
            ("has the better sound", BETTER_SOUND not in held),
            ("has the better sound", not has_richer_sound(own.assets, rival.assets)),
        ]


def _is_interlaced_master(own: Contender, rival: Contender, clues: EncodingClues) -> bool:
    """An export for a disc is interlaced too, but then the camera's tags are in the other."""
    ours, theirs = own.assets.embedded, rival.assets.embedded
    if not own.video.traits.display.interlaced or rival.video.traits.display.interlaced:
        return False
    if theirs.camera and not ours.camera:
        return False
    return clues.deinterlaced or bool(ours.taken and not theirs.taken)


def _has_sound(contender: Contender) -> bool:
    video, assets = contender
    if assets == UNREAD:
        return video.traits.sound_bytes > 0
    return assets.container.tracks.sound is not None


def _has_added_bars(own: VideoTraits, rival: VideoTraits) -> bool:
    def filled(traits: VideoTraits) -> float:
        return inner_pixels(traits) / (traits.width * traits.height)

    has_one_size = (own.width, own.height) == (rival.width, rival.height)
    return not has_one_size and filled(own) < 0.97 * filled(rival)
