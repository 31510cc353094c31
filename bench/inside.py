"""`axdup scan --thorough`: the photos that it finds inside other pictures, and the cost.

PHOTOS names a folder of 500 distinct photos. PARTS names some of the parts, as in
`PARTS="found false"`. See bench/material.py for HALF and BENCH_SCALE.
"""

import ctypes
import functools
import os
import struct
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from axdup.model.report import Group
from bench.inside_pictures import (
    CASES,
    ORIGINAL,
    Truth,
    write_different,
    write_large,
    write_many,
    write_placed,
)
from bench.material import HALF, generated, half_of, scaled
from bench.measure import in_turn, peak_memory, target, timed
from bench.similar import scan
from tests.support.project import BIN

_IN_OPEN = 0x20
_EVENT = struct.Struct("iIII")


def _names(group: Group) -> list[str]:
    return [Path(file.path).name for file in group.files]


def _false(groups: Sequence[Group], truth: Truth) -> list[Group]:
    """Those in which no one photo is shown by every file."""
    return [
        group
        for group in groups
        if not set.intersection(*(set(truth[name].photos) for name in _names(group)))
    ]


def _print_false(groups: Sequence[Group]) -> None:
    for group in groups[:20]:
        print(f"         false, {group.kind}: {' '.join(_names(group)[:6])}")


def _outcomes(groups: Sequence[Group], truth: Truth) -> Iterator[tuple[str, str, str | None]]:
    """For each photo in a picture: its name, the case, and the kind of any true group of both."""
    false, kinds = _false(groups, truth), dict[tuple[str, str], str]()
    for group in groups:
        names = _names(group)
        if group not in false:
            originals = [truth[name].photos[0] for name in names if truth[name].case == ORIGINAL]
            kinds |= {(photo, name): group.kind for photo in originals for name in names}
    for name, shown in truth.items():
        if shown.case != ORIGINAL:
            yield from ((photo, shown.case, kinds.get((photo, name))) for photo in shown.photos)


def _found(work: Path, photos: list[Path]) -> None:
    outcomes, false = [], []
    for turn in range(scaled(2)):
        write = functools.partial(write_placed, photos=photos, turn=turn)
        root, truth = generated(work, f"placed-{turn}", write, Truth)
        groups = scan(root, "--thorough")[0]
        outcomes += list(_outcomes(groups, truth))
        false += _false(groups, truth)
    print(f"\nPhotos inside other pictures: the {HALF} half")
    for case in CASES:
        kinds = Counter(kind for _, its_case, kind in outcomes if its_case == case)
        found = kinds.total() - kinds[None]
        title = f"% of {kinds.total()} found, {case} ({found - kinds['inside']} as versions)"
        target(title, 100 * found / kinds.total(), at_least=90)
        if missed := [photo for photo, *outcome in outcomes if outcome == [case, None]]:
            print(f"         missed: {' '.join(missed[:20])}")
    print(f"         groups that join different photos: {len(false)}")
    _print_false(false)


def _false_groups(work: Path, photos: list[Path]) -> None:
    for name, cuts in ("quarters", 2), ("whole", 1):
        write = functools.partial(write_different, photos=photos, cuts=cuts)
        root, truth = generated(work, f"different-{name}", write, Truth)
        false = _false(scan(root, "--thorough")[0], truth)
        marked = sum(shown.case != ORIGINAL for shown in truth.values())
        print(f"\n{len(truth):,} different photos ({name}), {marked} with a shared mark or setting")
        _print_false(false)
        target("false groups", len(false), at_most=1)
        strong = [g for g in false if any(file.kind == "same-photo" for file in g.files[1:])]
        target("of them same-photo", len(strong), at_most=0)


@contextmanager
def _opened_in(folder: Path) -> Iterator[set[bytes]]:
    """Yields a set that is filled, at the end, with the JPEGs that any process opened there."""
    libc, names = ctypes.CDLL(None), set[bytes]()
    watch = libc.inotify_init1(os.O_NONBLOCK)
    libc.inotify_add_watch(watch, bytes(folder), _IN_OPEN)
    yield names
    with suppress(BlockingIOError):
        while events := os.read(watch, 2**20):
            while events:
                end = _EVENT.size + _EVENT.unpack_from(events)[-1]
                name, events = events[_EVENT.size : end].rstrip(b"\0"), events[end:]
                if name.endswith(b".jpg"):
                    names.add(name)
    os.close(watch)


def _time(work: Path, photos: list[Path]) -> None:
    root, count = generated(work, "large", functools.partial(write_large, photos=photos), int)
    for path in root.iterdir():
        path.read_bytes()
    with tempfile.TemporaryDirectory(dir=work) as state, tempfile.TemporaryDirectory() as other:
        opened = []

        def thorough() -> float:
            with _opened_in(root) as names:
                seconds = timed(
                    [BIN / "axdup", "scan", "--thorough", f"--state={state}", root, other]
                )
            opened.append(len(names))
            return seconds

        runs = {"--similar": lambda: scan(root)[1]["command"], "--thorough": thorough}
        title = f"First scan of {count} JPEGs of 12 megapixels, without thumbnails"
        times = in_turn(title, runs, rounds=1)
        target("times as long", times["--thorough"] / times["--similar"], at_most=5)
        if opened != [count]:
            raise SystemExit(f"The first scan was seen to open {opened[0]} of {count} pictures.")
        thorough()
        target("pictures opened again, unchanged", opened[-1], at_most=0)
        Path(other, "note.txt").write_text("With a new file, the last report is of no use.")
        thorough()
        target("pictures opened again, beside a new text file", opened[-1], at_most=0)


def _growth(work: Path, _: list[Path]) -> None:
    times = []
    print("\nFirst scan of drawn pictures of 480 x 320 pixels")
    for count in scaled(2000), scaled(20_000):
        write = functools.partial(write_many, count=count)
        root, truth = generated(work, f"many-{count}", write, Truth)
        with peak_memory(0.5) as peak:
            groups, seconds = scan(root, "--thorough")
        times.append(seconds["command"])
        kinds = [kind for _, _, kind in _outcomes(groups, truth)]
        print(
            f"  {count:,} pictures: {times[-1]:.1f} s, {peak[0]:.0f} MB,"
            f" {len(kinds) - kinds.count(None)} of {len(kinds)} crops found,"
            f" {len(_false(groups, truth))} false groups"
        )
        slow = (f"{stage} {took:.1f} s" for stage, took in seconds.items() if took >= 0.5)
        print(f"         {', '.join(slow)}", flush=True)
    target("times as long", times[1] / times[0], at_most=12)
    target("peak MB, all processes", peak[0], at_most=1000)


def main(work: Path) -> None:
    if not os.environ.get("PHOTOS"):
        print("\nNot measured: set PHOTOS to a folder. See bench/inside.py.")
        return
    photos = half_of(list(Path(os.environ["PHOTOS"]).iterdir()))
    parts = {"found": _found, "false": _false_groups, "time": _time, "growth": _growth}
    for name in os.environ.get("PARTS", "").split() or parts:
        parts[name](work / "inside", photos)
