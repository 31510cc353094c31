"""`axdup backup` beside rsync, and `axdup status` beside a rescan.

With BENCH_SCALE=0.1 there are a tenth as many files. The targets are meant for the full size.
"""

import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench import trees
from bench.importing import cold_read, files_in, write_photos
from bench.measure import in_turn, target, timed
from tests.support.project import BIN

_SCALE = float(os.environ.get("BENCH_SCALE", "1"))
_PHOTOS = round(2_000 * _SCALE)
_SMALL = 2_000  # bytes in a file, where only their number matters


@dataclass(frozen=True)
class _Sides:
    """An archive, with a backup for each program. axdup writes to an archive, so none is shared."""

    folder: Path

    @property
    def archive(self) -> Path:
        return self.folder / "archive"

    @property
    def peak(self) -> float:
        """MB, of the last axdup command. Neither `backup` nor `status` starts a process."""
        return float((self.folder / "peak").read_text())

    def axdup(self, *words: str | Path, accept: int = 0, weigh: bool = False) -> float:
        scales = (sys.executable, "-m", "bench.peak", self.folder / "peak") if weigh else ()
        command = *scales, BIN / "axdup", *words, "--state", self.folder / "state"
        return timed(command, self.folder / "output", [accept])

    def backup(self, *, weigh: bool = False) -> float:
        os.sync()
        return self.axdup("backup", self.archive, self.folder / "ours", "--apply", weigh=weigh)

    def status(self, *, weigh: bool = False) -> float:
        seconds = self.axdup("status", accept=1, weigh=weigh)
        if "on the same disk" not in (said := (self.folder / "output").read_text()):
            raise SystemExit(f"status did not see that there is only one disk:\n{said}")
        if "not backed up" in said:
            raise SystemExit(f"status did not see that the backup is current:\n{said}")
        return seconds

    def rsync(self) -> float:
        os.sync()
        sides = f"{self.archive}/", self.folder / "theirs"
        return timed(["rsync", "-a", "--delete", "--exclude=/.axdup", *sides]) + timed(["sync"])

    def require_mirror(self) -> None:
        timed(["diff", "-rq", "--exclude=.axdup", self.archive, self.folder / "ours"])

    def remove(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.folder / name, ignore_errors=True)


def _photos(sides: _Sides) -> None:
    albums = [sides.archive / "Lake house"]
    write_photos(albums[0], _PHOTOS)

    def first_backup() -> float:
        sides.remove("ours", "state", "archive/.axdup")
        trees.evict(files_in(sides.archive))
        return sides.backup()

    def first_rsync() -> float:
        sides.remove("theirs")
        trees.evict(files_in(sides.archive))
        return sides.rsync() + cold_read(sides.folder / "theirs")

    runs = {"axdup backup": first_backup, "rsync": first_rsync}
    times = in_turn(f"A first backup of {_PHOTOS:,} photos, cold", runs)
    sides.require_mirror()
    target("of rsync, sync and a cold read", times["axdup backup"] / times["rsync"], at_most=1.2)

    def rename_and_back_up() -> float:
        albums.append(albums[-1].rename(sides.archive / f"Lake house {len(albums)}"))
        trees.evict(files_in(sides.archive))
        return sides.backup()

    def follow() -> float:
        trees.evict(files_in(sides.archive))
        return sides.rsync()

    runs = {"axdup backup": rename_and_back_up, "rsync": follow}
    times = in_turn("Their folder was renamed, cold", runs)
    sides.require_mirror()
    target("of rsync and sync", times["axdup backup"] / times["rsync"], at_most=0.1)


def _fill(sides: _Sides, files: int) -> int:
    count = round(files * _SCALE)
    folders = max(1, count * trees.ARCHIVE.directories // trees.ARCHIVE.files)
    trees.make(trees.Shape(sides.archive.name, count, folders, _SMALL), sides.folder)
    return count


def _unchanged(sides: _Sides) -> None:
    count = _fill(sides, trees.ARCHIVE.files)

    def rescan() -> float:
        return sides.axdup("scan", sides.archive)

    for prepare in sides.backup, sides.rsync, rescan:
        prepare()
    runs = {"axdup backup": sides.backup, "rsync": sides.rsync}
    times = in_turn(f"{count:,} unchanged files", runs, rounds=5)
    target("of rsync and sync", times["axdup backup"] / times["rsync"], at_most=1)
    times = in_turn("The same", {"axdup status": sides.status, "axdup scan": rescan}, rounds=5)
    target("of an unchanged rescan", times["axdup status"] / times["axdup scan"], at_most=1.5)


def _memory(sides: _Sides) -> None:
    print(f"\n{_fill(sides, 1_000_000):,} files")
    for what, run in (
        ("a first backup", sides.backup),
        ("an unchanged backup", sides.backup),
        ("status", sides.status),
    ):
        seconds = run(weigh=True)
        target(f"peak MB of {what}, which took {seconds:.1f} s", sides.peak, at_most=500)


def main(work: Path) -> None:
    if not shutil.which("rsync"):
        print("Skipped, since it needs rsync.")
        return
    trees.require_space(work, round(12e9 * _SCALE))
    for part in _photos, _unchanged, _memory:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            part(_Sides(Path(folder)))
