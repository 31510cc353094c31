"""No frame of a burst is a version of another, and a version belongs to one frame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.match.bursts.frames import FrameExaminer
from axdup.match.pictures.verify import examine
from axdup.match.steps import Matcher, Runner, in_batches
from axdup.match.versions import Leads, Notes
from axdup.model.pictures import Picture
from axdup.model.report import Group

_THE_SAME = 0.97  # correlation


class _Near(NamedTuple):
    """A picture that was proposed as a version of some frames of one burst."""

    number: int
    picture: Picture
    frames: dict[int, Picture]
    # By its tags. It is then a version only if it is plainly the same, with a corrected date.
    is_another_shot: bool


def leads_beside(
    bursts: Sequence[Group],
    leads: Leads,
    items: Sequence[Picture],
    times: Mapping[int, datetime],
    matcher: Matcher[Picture, PictureStore],
    runner: Runner,
) -> Leads:
    """Those that are still worth verifying. `times` has those that cameras gave the items."""
    places = {file.digest: place for place, burst in enumerate(bursts) for file in burst.files}
    digests = enumerate(item.content.digest for item in items)
    burst_of = {number: places[digest] for number, digest in digests if digest in places}
    proposed: dict[tuple[int, int], dict[int, Picture]] = defaultdict(dict)
    for worse, better in leads.items():
        for number, frame in (pair for x in better for pair in ((worse, x), (x, worse))):
            if frame in burst_of and burst_of[frame] != burst_of.get(number):
                proposed[number, burst_of[frame]][frame] = items[frame]

    def is_another_shot(number: int, frame: int) -> bool:
        is_apart = number in times and abs(times[number] - times[frame]) > timedelta(seconds=1)
        return number in burst_of or (is_apart and items[number].has_size_of(items[frame]))

    near = [
        _Near(number, items[number], frames, all(is_another_shot(number, x) for x in frames))
        for (number, _), frames in sorted(proposed.items())
    ]
    progress.stage("Finding bursts", len(near), matcher.UNIT)
    allowed: set[tuple[int, int]] = set()
    frame_of: dict[int, int] = {}
    for part in in_batches(runner, _likest_frames, matcher, near, lambda _: 0):
        for number, frame, is_the_same in part:
            allowed |= {(number, frame), (frame, number)}
            if is_the_same:
                frame_of[number] = frame

    def stays(one: int, other: int) -> bool:
        if one in burst_of or other in burst_of:
            return (one, other) in allowed
        if one in frame_of and other in frame_of:  # or one frame's version would lead to the next
            ours, theirs = frame_of[one], frame_of[other]
            return ours == theirs or burst_of[ours] != burst_of[theirs]
        return True

    left = {worse: [x for x in better if stays(worse, x)] for worse, better in leads.items()}
    return {worse: better for worse, better in left.items() if better}


def _likest_frames(
    matcher: Matcher[Picture, PictureStore], pictures: list[_Near]
) -> list[tuple[int, int, bool]]:
    """Those that may be versions, each with its likest frame, and whether it is plainly that."""
    found = []
    with matcher.store() as store:
        examiner = FrameExaminer(store, Notes())
        for number, picture, frames, is_another_shot in pictures:
            own = picture.content.digest
            likeness = {n: examiner.likeness(own, x.content.digest) for n, x in frames.items()}
            if max(likeness.values()) < _THE_SAME:
                if is_another_shot:
                    continue
                for n, frame in frames.items():  # it may be cropped or turned
                    evidence = examine(*map(store.fingerprint, (frame.content.digest, own)))
                    likeness[n] = evidence.correlation - evidence.worst / 50 if evidence else 0
            likest = max(likeness, key=likeness.__getitem__)
            found.append((number, likest, likeness[likest] >= _THE_SAME))
    return found
