"""`axdup scan --videos`: what it finds, and what it costs.

CLIPS names a folder of clips, no two of which hold the same footage. They are named `camera-take`.
PARTS names some of the parts, as in `CLIPS=DIR PARTS="recall decoded" make bench BENCH=videos`.
"""

import ctypes
import itertools
import math
import os
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import av
import msgspec
import psutil

from axdup.catalogue.video_store import VideoStore
from axdup.model.report import Group, Member
from axdup.model.videos import PART_OF, SAME_STREAMS, SAME_VIDEO, STRETCH_SECONDS
from bench.clips import ORIGINAL, TINY, Truth, ffmpeg, make_variants, sources
from bench.measure import in_turn, target, timed
from tests.support.project import BIN
from tests.support.videos import encoded, scene

_PLACED_WITHIN = 0.2  # seconds
_FEW = 60  # clips; ten times as many are timed against these
_MINUTES = 2  # videos of a minute each, so that there is something to compare
_SET_CHILD_SUBREAPER = 36
_LEAST_RECALL = {SAME_STREAMS: 100, SAME_VIDEO: 97, TINY: 90, PART_OF: 92}


class _Report(msgspec.Struct):
    groups: list[Group]


class _Scan(NamedTuple):
    groups: list[Group]
    seconds: float
    cpu_seconds: float
    stretches: int  # that were decoded


@contextmanager
def _adopting() -> Iterator[None]:
    """Waits for orphans too, since only a process that was waited for counts in `os.times`."""
    prctl, ourselves = ctypes.CDLL(None).prctl, psutil.Process()
    earlier = set(ourselves.children())
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
        while orphans := set(ourselves.children()) - earlier:
            for orphan in orphans:
                orphan.wait(timeout=60)
    finally:
        prctl(_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _timed(command: Sequence[str | Path], output: Path | None = None) -> tuple[float, float]:
    """The seconds that passed, and the CPU seconds of the command and all its descendants."""
    before = os.times()
    with _adopting():
        seconds = timed(command, output)
    after = os.times()
    user = after.children_user - before.children_user
    return seconds, user + after.children_system - before.children_system


def scan(work: Path, root: Path, *options: str) -> _Scan:
    """From an empty state."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        report, state = Path(folder, "report"), Path(folder, "state")
        command = ["scan", "--format=json", *options, f"--state={state}"]
        times = _timed([BIN / "axdup", *command, root], report)
        with VideoStore(str(state / "workdir")) as store:
            (stretches,) = store.db.execute("SELECT count(*) FROM stretches").fetchone()
        groups = msgspec.json.decode(report.read_bytes(), type=_Report).groups
        return _Scan(groups, *times, stretches)


def halves(clips: Sequence[str]) -> tuple[set[str], set[str]]:
    """Those to tune on and those to measure: a camera's takes alternate, and so do lone clips."""
    cameras = defaultdict(list)
    for clip in sorted(clips):
        cameras[clip.rpartition("-")[0] or clip].append(clip)
    series = [takes for takes in cameras.values() if len(takes) > 1]
    series.append([takes[0] for takes in cameras.values() if len(takes) == 1])
    tuning = {clip for takes in series for clip in takes[::2]}
    return tuning, set(clips) - tuning


def _with_copies(groups: list[Group]) -> list[Group]:
    """Two variants may come out byte for byte alike. A report lists one among the versions."""
    copies = {group.digest: group.files for group in groups if group.kind == "exact"}

    def all_of(member: Member) -> list[Member]:
        others = (file for file in copies.get(member.digest or "", ()) if file.path != member.path)
        return [member, *(replace(member, path=file.path) for file in others)]

    return [
        replace(group, files=tuple(file for member in group.files for file in all_of(member)))
        for group in groups
        if group.kind != "exact"
    ]


def _has_its_kind(member: Member, group: Group) -> bool:
    """Kinds are relative to the keeper, so a wrong keeper makes a remux `same-video`."""
    truth = Truth.of(member.path)
    if member is not group.files[0]:
        return member.kind == truth.kind
    original = next(f for f in group.files if Truth.of(f.path) == Truth(truth.clip, ORIGINAL, 0))
    return truth.kind != PART_OF and original.kind == truth.kind


def _with_their_originals(groups: list[Group]) -> set[Truth]:
    truths = [{Truth.of(file.path) for file in group.files} for group in groups]
    return {one for group in truths for one in group if Truth(one.clip, ORIGINAL, 0) in group}


def _recall_of(clips: set[str], files: list[Path], groups: list[Group]) -> None:
    grouped = _with_their_originals(groups)
    found = {
        Truth.of(member.path): member
        for group in groups
        for member in group.files
        if Truth.of(member.path) in grouped and _has_its_kind(member, group)
    }
    rows, kinds = defaultdict(list), defaultdict(list)
    for truth in sorted(map(Truth.of, files)):
        if truth.clip in clips and truth.variant != ORIGINAL:
            rows[truth.variant].append(truth)
            kinds[TINY if truth.variant == TINY else truth.kind].append(truth)
    for variant, truths in rows.items():
        line = f"  {variant:14}{sum(truth in found for truth in truths):3} of {len(truths)}"
        if apart := [truth.clip for truth in truths if truth not in grouped]:
            line += f"; apart from the original: {' '.join(apart)}"
        if mistaken := [t.clip for t in truths if t in grouped and t not in found]:
            line += f"; as another kind: {' '.join(mistaken)}"
        print(line)
    for kind, least in _LEAST_RECALL.items():
        if truths := kinds[kind]:
            share = sum(truth in found for truth in truths) / len(truths)
            target(f"recall %, {len(truths)} of {kind}", 100 * share, at_least=least)
    errors = [abs((found[t].start or 0) - t.start) for t in kinds[PART_OF] if t in found]
    if errors:
        placed = sum(error <= _PLACED_WITHIN for error in errors) / len(kinds[PART_OF])
        target("parts found and placed, %", 100 * placed, at_least=_LEAST_RECALL[PART_OF])
        target("the worst placing, seconds", max(errors), at_most=_PLACED_WITHIN)
    keepers = [Truth.of(group.files[0].path) for group in groups]
    right = {truth.clip for truth in keepers if truth.kind == SAME_STREAMS} & clips
    print(f"  The original or its remux is the keeper for {len(right)} of {len(clips)} clips.")
    for truth in keepers:
        if truth.clip in clips and truth.kind != SAME_STREAMS:
            print(f"    also a keeper: {truth.clip}, {truth.variant}")


def _false_pairs(groups: list[Group]) -> Counter[frozenset[str]]:
    """How many pairs of files there are, for each pair of different clips."""
    pairs = (
        frozenset(Truth.of(member.path).clip for member in pair)
        for group in groups
        for pair in itertools.combinations(group.files, 2)
    )
    return Counter(pair for pair in pairs if len(pair) == 2)


def _pairs_among(clips: set[str], files: list[Path]) -> int:
    counts = Counter(truth.clip for truth in map(Truth.of, files) if truth.clip in clips)
    return math.comb(counts.total(), 2) - sum(math.comb(count, 2) for count in counts.values())


def recall(work: Path, clips: Path) -> None:
    """One scan of all the variants, so that each clip meets all the takes from its camera."""
    make_variants(clips, root := work / f"variants-of-{clips.name}")
    files, result = sorted(root.glob("[!.]*")), scan(work, root, "--videos")
    tuning, measuring = halves([path.stem for path in sources(clips)])
    groups = _with_copies(result.groups)
    false = _false_pairs(groups)
    print(f"\n{len(files)} files took {result.cpu_seconds:.0f} CPU seconds.")

    print(f"\nThe {len(tuning)} clips to tune on")
    _recall_of(tuning, files, groups)
    tuned_pairs = _pairs_among(tuning, files)
    tuned_false = sum(count for pair, count in false.items() if pair <= tuning)
    target(f"false pairs among {tuned_pairs:,}", tuned_false, at_most=0)

    print(f"\nThe {len(measuring)} clips to measure")
    _recall_of(measuring, files, groups)
    other_pairs = _pairs_among(tuning | measuring, files) - tuned_pairs
    target(f"false pairs among the other {other_pairs:,}", false.total() - tuned_false, at_most=0)
    for pair, count in false.items():
        print(f"    {' and '.join(sorted(pair))}: {count}")


def _seconds_in(path: Path) -> float:
    with av.open(str(path)) as container:
        return (container.duration or 0) / av.time_base


def _print_decoded(what: str, work: Path, root: Path) -> None:
    """A stretch counts as its share of all the stretches that there are."""
    there = sum(math.ceil(_seconds_in(path) / STRETCH_SECONDS) for path in sources(root))
    result = scan(work, root, "--videos")
    share = result.stretches / there
    print(f"\n{what}: {result.stretches} of {there} stretches were decoded, or {share:.1%}")
    target("groups", len(result.groups), at_most=0)


def _draw(seed: int, folder: Path, with_versions: bool) -> None:
    footage = scene(seed, random.Random(seed).uniform(2, 8))
    if with_versions and seed % 10 == 0:
        (folder / f"{seed}-sent.mp4").write_bytes(encoded(footage, crf=30, key_seconds=10))
    (folder / f"{seed}.mp4").write_bytes(encoded(footage))


def _drawn(work: Path, count: int, *, with_versions: bool) -> Path:
    """Different scenes of 2 to 8 seconds. With versions, every tenth has one."""
    folder = work / f"{'versioned' if with_versions else 'unrelated'}-clips-{count}"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=work))
        with ProcessPoolExecutor() as pool:
            others = itertools.repeat(unfinished), itertools.repeat(with_versions)
            list(pool.map(_draw, range(count), *others, chunksize=10))
        unfinished.rename(folder)
    return folder


def decoded(work: Path, clips: Path) -> None:
    _print_decoded("The clips alone, with their takes from fixed cameras", work, clips)
    _print_decoded(f"{_FEW} drawn scenes", work, _drawn(work, _FEW, with_versions=False))


def _minutes(work: Path) -> Path:
    """As a phone records: 1080p at 30 frames and 15 Mbit a second, key frames up to 1 s apart."""
    folder, parts = work / "minutes", work / "minutes-in-the-making"
    for path in folder, parts:
        path.mkdir(exist_ok=True)
    for seed in range(_MINUTES):
        if (minute := folder / f"{seed}.mp4").exists():
            continue
        drawn, short = parts / f"drawn-{seed}.mp4", parts / f"short-{seed}.mp4"
        drawn.write_bytes(encoded(scene(seed, 10, (640, 360)), sound=seed + 1))
        picture = "-vf", "fps=30,scale=1920:1080,noise=alls=6:allf=t", "-g", "30", "-b:v", "15M"
        ffmpeg(short, "-i", drawn, *picture, "-c:v", "libx264", "-preset", "veryfast")
        ffmpeg(minute, "-stream_loop", "5", "-i", short, "-c", "copy")
    shutil.rmtree(parts)
    return folder


def cost(work: Path) -> None:
    """A plain scan reads none of these files, so hashing them counts against `--videos`."""
    root = _minutes(work)

    def ours() -> float:
        result = scan(work, root, "--videos")
        assert not result.groups
        return result.cpu_seconds

    def decode() -> float:
        commands = (["ffmpeg", "-nostdin", "-i", str(p), "-f", "null", "-"] for p in sources(root))
        return sum(_timed(command)[1] for command in commands)

    runs = {"ffmpeg": decode, "scan": lambda: scan(work, root).cpu_seconds, "scan --videos": ours}
    times = in_turn(f"CPU time for {_MINUTES} unrelated videos, each a minute of 1080p", runs)
    added = times["scan --videos"] - times["scan"]
    target("what --videos adds, in % of ffmpeg's", 100 * added / times["ffmpeg"], at_most=12.5)


def scale(work: Path) -> None:
    def run(count: int) -> Callable[[], float]:
        root = _drawn(work, count, with_versions=True)

        def seconds() -> float:
            result = scan(work, root, "--videos")
            assert len(result.groups) == count // 10
            return result.seconds

        return seconds

    runs = {f"{count} clips": run(count) for count in (_FEW, 10 * _FEW)}
    few, many = in_turn("First scan of drawn clips, a tenth with a version", runs).values()
    target("ten times the clips, times as long", many / few, at_most=12)


def main(work: Path) -> None:
    with_clips, alone = {"recall": recall, "decoded": decoded}, {"cost": cost, "scale": scale}
    known = [*with_clips, *alone]
    parts = os.environ.get("PARTS", "").split() or known
    if unknown := set(parts) - set(known):
        raise SystemExit(f"No part {min(unknown)!r}. There are: {', '.join(known)}.")
    for part in parts:
        if part in alone:
            alone[part](work)
        elif clips := os.environ.get("CLIPS"):
            with_clips[part](work, Path(clips).resolve())
        else:
            print(f"\nNot measured: {part}. Set CLIPS to a folder. See bench/videos.py.")
