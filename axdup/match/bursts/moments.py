"""Which shots belong together: by the camera's mark, or by its clock and the scene."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from statistics import median

import numpy as np

from axdup.match.bursts.align_frames import Warp, is_lit_alike, shift_of, warp_of, zoom_of
from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.match.bursts.wanted_whole import is_panorama
from axdup.match.versions import may_be_versions
from axdup.model.assets import Moment, same_moment
from axdup.model.bursts import FrameOverlap

_LONGEST_GAP = 4  # seconds between two shots
_LONGEST_MARKED_GAP = 120  # in case a camera gives each burst the same mark
_LONGEST_BURST = 15  # seconds, unless the shutter was held down
_RAPID = 0.7  # seconds between shots, on average, if it was
_EVEN_SHOTS = 10  # so many at an even, slow pace are a time-lapse
_MOST_IN_A_SECOND, _MOST_IN_A_MINUTE = 40, 200  # with one time; with more, the clock has stopped
_TRIES = 3  # earlier frames that a frame is laid on
_LOOK_BACK = 30  # frames among which those are chosen
_MOST_SHIFT, _MOST_ZOOM = 0.35, 0.3  # from a burst's first frame
_LEAST_SHAKE, _MOST_SHAKE_ZOOM = 0.002, 0.035  # of a side
_NOTHING, _RESAVED, _MOVED = 1e-4, 0.05, 0.15  # what each does to `FrameOverlap.change`


def runs_of(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """By the tags alone: what one camera marked as one burst, or took with no pause."""
    cameras: dict[object, list[Frame]] = defaultdict(list)
    for frame in frames:
        camera = frame.picture.assets.tags.camera, frame.capture.serial
        cameras[camera, frame.capture.burst].append(frame)
    for shots in cameras.values():
        shots.sort(key=_order)
        if shots[0].capture.burst:
            runs = _cut(shots, lambda run, shot: shot.seconds_after(run[-1]) > _LONGEST_MARKED_GAP)
        else:
            at_once = (list(same) for _, same in groupby(shots, lambda shot: shot.time))
            timed = [shot for same in at_once if not _has_stopped(same) for shot in same]
            runs = _cut(timed, lambda run, shot: shot.seconds_after(run[-1]) > _LONGEST_GAP)
        yield from (run for run in runs if len(run) > 1)


def _has_stopped(at_once: list[Frame]) -> bool:
    """An export may round to the minute."""
    return len(at_once) > (_MOST_IN_A_SECOND if at_once[0].time.second else _MOST_IN_A_MINUTE)


def _order(frame: Frame) -> tuple[object, ...]:
    return frame.time, frame.picture.content.copy.path


def _cut(frames: list[Frame], is_new: Callable[[list[Frame], Frame], bool]) -> list[list[Frame]]:
    parts: list[list[Frame]] = []
    for frame in frames:
        if not parts or is_new(parts[-1], frame):
            parts.append([])
        parts[-1].append(frame)
    return parts


def bursts_in(run: list[Frame], examiner: FrameExaminer) -> Iterator[list[Frame]]:
    """Each in the order taken, with the warps from its first frame."""
    shots = sorted(_one_for_each_shot(run, examiner), key=_order)
    if run[0].capture.burst:
        for before, frame in pairwise(shots):
            step = _step(before, frame, examiner)
            frame.warp = before.warp if step is None else step @ before.warp
        found = [shots]
    else:
        found = [burst for chain in _chains(shots, examiner) for burst in _moments(chain)]
    for burst in found:
        if len(burst) > 1:
            back = np.linalg.inv(burst[0].warp)
            for frame in burst:
                frame.warp = frame.warp @ back
            yield burst


def _one_for_each_shot(run: list[Frame], examiner: FrameExaminer) -> Iterator[Frame]:
    """A version often keeps its camera and its time, and is no further frame."""
    for _, same_second in groupby(run, lambda frame: frame.time.replace(microsecond=0)):
        shots: list[Frame] = []
        for frame in sorted(same_second, key=_precedence):
            rivals = [
                x for x in shots[-_LOOK_BACK:] if same_moment(Moment(x.time), Moment(frame.time))
            ]
            family = [
                x for x in rivals if not may_be_versions(x.picture.content, frame.picture.content)
            ]
            nearest = max(
                family or rivals,
                key=lambda shot: examiner.likeness(shot.digest, frame.digest),
                default=None,
            )
            if nearest and (family or not _is_another_shot(nearest, frame, examiner)):
                nearest.versions.append(frame)
            else:
                shots.append(frame)
        yield from shots


def _precedence(frame: Frame) -> tuple[int, ...]:
    """The JPEG beside a RAW file is the quicker to decode, and exports drop a second's fraction."""
    return frame.picture.traits.format == "RAW", not frame.time.microsecond, frame.number


def _is_another_shot(shot: Frame, frame: Frame, examiner: FrameExaminer) -> bool:
    """Of two with one time. No edit moves the camera, and few leave no other trace in a file."""
    if shot.capture.bias != frame.capture.bias and None not in (
        shot.capture.bias,
        frame.capture.bias,
    ):
        return True
    one, other = shot.picture, frame.picture
    is_written_alike = (
        one.has_size_of(other)
        and one.traits.format == other.traits.format
        and one.assets.software == other.assets.software
    )
    overlap = examiner.overlap_of_equals(shot, frame)
    if not _is_one_scene(overlap):  # which a turned or tightly cropped version is not, either
        return is_written_alike
    if shot.time.microsecond and frame.time.microsecond and not shot.capture.burst:
        return False
    warp = warp_of(overlap)
    if shift_of(warp) > _LEAST_SHAKE and zoom_of(warp) < _MOST_SHAKE_ZOOM:
        return True
    is_saved_alike = one.assets.condition.quality == other.assets.condition.quality
    if not is_saved_alike:
        return is_written_alike and overlap.change > _MOVED
    # Where the times differ, one was taken on the full second.
    return is_written_alike and overlap.change > (_RESAVED if shot.time == frame.time else _NOTHING)


def _step(before: Frame, frame: Frame, examiner: FrameExaminer) -> Warp | None:
    """From one frame to the next, if they show one scene."""
    if _is_one_scene(overlap := examiner.overlap(before, frame)):
        return warp_of(overlap)
    # A subject that fills the frame and moves leaves no detail in place, but light and shade stay.
    is_instant = 0 < frame.seconds_after(before) <= 1
    if is_instant and is_lit_alike(examiner.grey(before.digest), examiner.grey(frame.digest)):
        return np.eye(3)
    return None


def _is_one_scene(overlap: FrameOverlap) -> bool:
    """The less two frames share, the better that part must agree."""
    warp = warp_of(overlap)
    apart = max(0, shift_of(warp) - 0.1)
    is_alike = overlap.correlation > 0.3 + 0.8 * apart and overlap.agreeing >= apart
    return is_alike and zoom_of(warp) < _MOST_ZOOM


def _is_time_lapse(shots: list[Frame]) -> bool:
    gaps = [later.seconds_after(shot) for shot, later in pairwise(shots)]
    if len(shots) < _EVEN_SHOTS or _is_rapid(shots):
        return False
    usual = median(gaps)
    return usual > _RAPID and sum(abs(gap - usual) < 0.1 * usual for gap in gaps) >= 0.9 * len(gaps)


def _is_rapid(shots: list[Frame]) -> bool:
    return shots[-1].seconds_after(shots[0]) <= _RAPID * (len(shots) - 1)


def _chains(shots: list[Frame], examiner: FrameExaminer) -> list[list[Frame]]:
    """Each frame joins an earlier one of its scene, even if other scenes lie between them."""
    chains: list[list[Frame]] = []
    chain_of: dict[int, list[Frame]] = {}
    for place, frame in enumerate(shots):
        recent = shots[max(0, place - _LOOK_BACK) : place]
        earlier = [x for x in recent if frame.seconds_after(x) <= _LONGEST_GAP]
        for before in _likeliest(earlier, frame, examiner):
            if (step := _step(before, frame, examiner)) is not None:
                frame.warp = step @ before.warp
                chain_of[frame.number] = chain_of[before.number]
                break
        else:
            chains.append(chain_of.setdefault(frame.number, []))
        chain_of[frame.number].append(frame)
    return chains


def _likeliest(earlier: list[Frame], frame: Frame, examiner: FrameExaminer) -> Iterator[Frame]:
    yield from earlier[-1:]
    likest = sorted(earlier[:-1], key=lambda other: -examiner.likeness(other.digest, frame.digest))
    yield from likest[: _TRIES - 1]


def _moments(chain: list[Frame]) -> Iterator[list[Frame]]:
    """Cuts a chain where it has left its first scene, or has gone on for too long."""
    if is_panorama(chain):
        yield chain
        return
    parts = [chain]
    if chain[-1].seconds_after(chain[0]) > _LONGEST_BURST or _is_time_lapse(chain):
        # Of a walk or a time-lapse, only what was taken with the shutter held down is a burst.
        stretches = _cut(chain, lambda part, frame: frame.seconds_after(part[-1]) > 1)
        parts = [stretch for stretch in stretches if _is_rapid(stretch)]
    for part in parts:
        yield from _cut(part, _has_left)


def _has_left(burst: list[Frame], frame: Frame) -> bool:
    warp = frame.warp @ np.linalg.inv(burst[0].warp)
    return shift_of(warp) > _MOST_SHIFT or zoom_of(warp) > _MOST_ZOOM
