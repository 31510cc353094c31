"""Find the bursts, before any pair is verified as versions.

Frames look so alike that each would be decoded in full as a version of the next. So they are set
apart first, by their tags and fingerprints, and few of them are decoded at all.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.match.best_version import member
from axdup.match.bursts import wanted_whole
from axdup.match.bursts.best_shot import best_shot
from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.match.bursts.moments import bursts_in, runs_of
from axdup.match.bursts.sharpness import Sharpness, sharpness_of
from axdup.match.pictures.verify import examine
from axdup.match.steps import Bursts, Matcher, Runner, in_batches
from axdup.match.versions import Leads, Notes
from axdup.media.metadata.values import is_plausible
from axdup.media.pictures import picture_calls
from axdup.model.pictures import Failure, Match, Picture
from axdup.model.places import Places
from axdup.model.report import BURST, Group

_Matcher = Matcher[Picture, PictureStore]
_THE_SAME = 0.97  # correlation; a picture that is so like a frame may be its version


class _Near(NamedTuple):
    """A picture that was proposed as a version of some frames of one burst."""

    number: int
    picture: Picture
    is_frame: bool  # of another burst
    frames: dict[int, Picture]


def find_bursts(
    matcher: _Matcher, items: Sequence[Picture], leads: Leads, runner: Runner
) -> Bursts:
    notes, groups = Notes(), list[Group]()
    runs = list(runs_of(_frames(matcher, items, runner)))
    progress.stage("Finding bursts", len(runs), " series")
    for part, noted in in_batches(runner, _find_batch, matcher, runs, _size_of):
        groups += part
        notes.add(noted)
    return Bursts(groups, _apart(matcher, items, groups, leads, runner) if groups else leads, notes)


def _size_of(run: list[Frame]) -> int:
    return sum(frame.picture.content.size for frame in run)


def _frames(matcher: _Matcher, items: Sequence[Picture], runner: Runner) -> Iterator[Frame]:
    """Those whose camera marked them, or said when it took them."""
    with matcher.store() as store:
        tagged = {number: item for number, item in enumerate(items) if item.traits.exif}
        unread = store.without_assets()
        if earlier := [item for item in tagged.values() if item.content.digest in unread]:
            progress.stage("Reading tags", len(earlier), matcher.UNIT)
            list(in_batches(runner, _read_tags, matcher, earlier, lambda x: x.content.size))
        for number, item in tagged.items():
            if not (assets := store.assets(item.content.digest)):
                continue
            taken = assets.tags.taken
            time = taken.time.replace(tzinfo=None) if taken and is_plausible(taken) else None
            if assets.capture.burst or (time and assets.tags.camera):
                yield Frame(number, item._replace(assets=assets), time or datetime.min)


def _read_tags(matcher: _Matcher, pictures: list[Picture]) -> None:
    """Of pictures that an earlier release fingerprinted."""
    with matcher.store() as store:
        for picture in pictures:
            assets = picture_calls.assets(*picture.content.file, examine=False)
            if not isinstance(assets, Failure):
                store.add_assets(picture.content.digest, assets)


def _find_batch(matcher: _Matcher, runs: list[list[Frame]]) -> tuple[list[Group], Notes]:
    notes = Notes()
    with matcher.store() as store:
        examiner = FrameExaminer(store, notes)
        bursts = (burst for run in runs for burst in bursts_in(run, examiner))
        return [_group(burst, examiner, matcher.chooser.places) for burst in bursts], notes


def _group(frames: list[Frame], examiner: FrameExaminer, places: Places) -> Group:
    whole, reasons = None, {}
    if wanted_whole.is_panorama(frames):
        whole = wanted_whole.PANORAMA
    elif wanted_whole.is_bracket(frames, examiner):
        whole = wanted_whole.BRACKET
    elif wanted_whole.is_focus_stack(frames, sharpness := sharpness_of(frames, examiner)):
        whole = wanted_whole.FOCUS_STACK
    else:

        def among(left: Sequence[Frame]) -> Sharpness:
            return sharpness if len(left) == len(frames) else sharpness_of(left, examiner)

        best, reason = best_shot(frames, among, examiner, places)
        frames, reasons = [best, *(x for x in frames if x is not best)], {best.number: reason}
    files = []
    for frame in frames:
        why_kept = "the set is wanted whole" if whole else reasons.get(frame.number)
        file = member(frame.picture, Match(BURST, 0), why_kept)
        files.append(replace(file, score=None, library=places.of(file.path).listed_by))
    return Group(BURST, frames[0].digest, 0, tuple(files), whole)


def _apart(
    matcher: _Matcher, items: Sequence[Picture], groups: list[Group], leads: Leads, runner: Runner
) -> Leads:
    """The leads that are left if no frame is a version of another, and a version has one frame."""
    places = {file.digest: place for place, group in enumerate(groups) for file in group.files}
    burst_of = {
        n: places[x.content.digest] for n, x in enumerate(items) if x.content.digest in places
    }
    proposed: dict[tuple[int, int], dict[int, Picture]] = defaultdict(dict)
    for worse, better in leads.items():
        for number, frame in (pair for x in better for pair in ((worse, x), (x, worse))):
            if frame in burst_of and burst_of[frame] != burst_of.get(number):
                proposed[number, burst_of[frame]][frame] = items[frame]
    near = [
        _Near(n, items[n], n in burst_of, frames) for (n, _), frames in sorted(proposed.items())
    ]
    progress.stage("Finding bursts", len(near), matcher.UNIT)
    allowed: set[tuple[int, int]] = set()
    frame_of = {number: number for number in burst_of}
    for part in in_batches(runner, _likest_frames, matcher, near, lambda _: 0):
        for number, frame, likeness in part:
            if likeness > _THE_SAME or number not in burst_of:
                allowed |= {(number, frame), (frame, number)}
            if likeness > _THE_SAME:
                frame_of.setdefault(number, frame)

    def stays(one: int, other: int) -> bool:
        if one in burst_of or other in burst_of:
            return (one, other) in allowed
        ours, theirs = frame_of.get(one), frame_of.get(other)
        return (
            ours is None or theirs is None or ours == theirs or burst_of[ours] != burst_of[theirs]
        )

    left = {worse: [x for x in better if stays(worse, x)] for worse, better in leads.items()}
    return {worse: better for worse, better in left.items() if better}


def _likest_frames(matcher: _Matcher, pictures: list[_Near]) -> list[tuple[int, int, float]]:
    """Each picture's number, that of the frame that it is most like, and how like."""
    found = []
    with matcher.store() as store:
        examiner = FrameExaminer(store, Notes())
        for number, picture, is_frame, frames in pictures:
            own = picture.content.digest
            likeness = {n: examiner.likeness(own, x.content.digest) for n, x in frames.items()}
            is_whole = is_frame or any(map(picture.has_size_of, frames.values()))
            if max(likeness.values()) < _THE_SAME and not is_whole:  # it may be cropped or turned
                for n, frame in frames.items():
                    evidence = examine(*map(store.fingerprint, (frame.content.digest, own)))
                    likeness[n] = evidence.correlation - evidence.worst / 50 if evidence else 0
            likest = max(likeness, key=likeness.__getitem__)
            found.append((number, likest, likeness[likest]))
    return found
