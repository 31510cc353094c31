"""The bursts of `axdup scan --similar`: what it finds, which shot it puts first, and the cost.

CLIPS names a folder of videos to cut bursts from, and PHOTOS one of some hundred distinct photos.
PARTS names some of the parts, as in `PARTS=found`. See bench/material.py for HALF and BENCH_SCALE.
"""

import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from axdup.model.report import Group
from bench.burst_shots import CUT_CASES, Series, write_large, write_series
from bench.clips import sources
from bench.material import HALF, generated, half_of
from bench.measure import in_turn, target
from bench.similar import scan


def _bursts(groups: Sequence[Group]) -> list[Group]:
    return [group for group in groups if group.kind == "burst"]


def _verdicts(series: Series, root: Path, bursts: Sequence[Group]) -> dict[str, bool]:
    paths = {str(root / name) for name in series.files}
    groups = [group for group in bursts if any(file.path in paths for file in group.files)]
    members = [{file.path for file in group.files} for group in groups]
    whole = members == [paths]
    if series.sharp:
        # A burst that was not found has no shot first, so it fails both.
        first = any(group.files[0].path == str(root / series.sharp) for group in groups)
        return {"whole, with no stranger": whole, "sharp frame first": first}
    if series.wanted_whole:
        kept = all(file.keep for group in groups for file in group.files)
        return {"nothing to drop": kept, "told as a set": whole and bool(groups[0].whole)}
    apart = all(len(found) <= series.most_together and found <= paths for found in members)
    return {"kept apart": apart}


def _found(work: Path, photos: list[Path]) -> None:
    clips = half_of(sources(Path(os.environ["CLIPS"])))
    write = functools.partial(write_series, clips=clips, photos=photos)
    root, truth = generated(work, "series", write, list[Series])
    bursts = _bursts(scan(root)[0])
    results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    print(f"\nBursts cut from videos, with shake, blur and noise added: the {HALF} half")
    for series in truth:
        for question, right in _verdicts(series, root, bursts).items():
            results[series.case][question].append(right)
            if not right:
                print(f"         failed, {question}: {Path(series.files[0]).parent}")
    for case, answers in results.items():
        counts = (
            f"{question} {sum(rights)} of {len(rights)}" for question, rights in answers.items()
        )
        print(f"  {case:36}{'; '.join(counts)}")
    for question in "whole, with no stranger", "sharp frame first":
        rights = [right for case in CUT_CASES for right in results[case][question]]
        title = f"% of {len(rights)} bursts from videos, {question}"
        target(title, 100 * sum(rights) / len(rights), at_least=95)


def _time(work: Path, photos: list[Path]) -> None:
    """A scan cannot leave bursts out, so it is timed beside the same shots taken hours apart."""
    root, count = generated(work, "large", functools.partial(write_large, photos=photos), int)
    found, shares = {}, []

    def run(name: str) -> float:
        for path in (root / name).iterdir():
            path.read_bytes()
        groups, seconds = scan(root / name)
        found[name] = len(_bursts(groups))
        if name == "bursts":
            own = seconds["Finding bursts"]
            shares.append(100 * own / (seconds["command"] - own))
        return seconds["command"]

    runs = {name: functools.partial(run, name) for name in ("apart", "bursts")}
    title = f"First scan of {25 * count} JPEGs of 12 megapixels with thumbnails, a fifth in bursts"
    times = in_turn(title, runs)
    # Without these, the two scans might have done the same work.
    target(f"% of {count} bursts found", 100 * found["bursts"] / count, at_least=90)
    target("bursts among the shots that are hours apart", found["apart"], at_most=0)
    target("% of time that bursts add", 100 * (times["bursts"] / times["apart"] - 1), at_most=25)
    # Those apart are compared as versions, which is slow. This figure does without that credit.
    target("% that finding them adds to the rest of their scan", median(shares), at_most=25)


def main(work: Path) -> None:
    if not (os.environ.get("CLIPS") and os.environ.get("PHOTOS")):
        print("\nNot measured: set CLIPS and PHOTOS to folders. See bench/bursts.py.")
        return
    photos = half_of(list(Path(os.environ["PHOTOS"]).iterdir()))
    parts = {"found": _found, "time": _time}
    for name in os.environ.get("PARTS", "").split() or parts:
        parts[name](work / "bursts", photos)
