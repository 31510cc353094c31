"""Find the bursts, before any pair is verified as versions.

Frames look so alike that each would be decoded in full as a version of the next. So they are set
apart first, by their tags and fingerprints, and few of them are decoded at all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.match.best_version import member
from axdup.match.bursts import wanted_whole
from axdup.match.bursts.best_shot import best_shot
from axdup.match.bursts.frame_versions import leads_beside
from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.match.bursts.moments import bursts_in, runs_of
from axdup.match.bursts.sharpness import Sharpness, sharpness_of
from axdup.match.steps import Bursts, Matcher, Runner, in_batches
from axdup.match.versions import Leads, Notes
from axdup.media.metadata.values import is_plausible
from axdup.media.pictures import picture_calls
from axdup.model.assets import Assets, Tags
from axdup.model.pictures import Failure, Match, Picture
from axdup.model.places import Places
from axdup.model.report import BURST, Group

_Matcher = Matcher[Picture, PictureStore]


def find_bursts(
    matcher: _Matcher, items: Sequence[Picture], leads: Leads, runner: Runner
) -> Bursts:
    notes, groups = Notes(), list[Group]()
    frames = list(_frames(matcher, items, runner))
    runs = list(runs_of(frames))
    progress.stage("Finding bursts", len(runs), " series")
    for part, noted in in_batches(runner, _find_batch, matcher, runs, _size_of):
        groups += part
        notes.add(noted)
    if groups:
        times = {frame.number: frame.time for frame in frames}
        leads = leads_beside(groups, leads, items, times, matcher, runner)
    return Bursts(groups, leads, notes)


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
                little = Assets(  # since these are held for all pictures at once
                    tags=Tags(camera=assets.tags.camera, rating=assets.tags.rating),
                    condition=assets.condition,
                    software=assets.software,
                    capture=assets.capture,
                )
                yield Frame(number, item._replace(assets=little), time or datetime.min)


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
