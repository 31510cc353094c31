"""How a first scan grows, from the archive's count of files to ten times that."""

from pathlib import Path

from bench import trees
from bench.command import scan
from bench.measure import in_turn, peak_memory, target


def main(work: Path) -> None:
    files, directories = trees.ARCHIVE.files, trees.ARCHIVE.directories
    small = trees.make(trees.Shape("tiny", files, directories, 2000), work)
    large = trees.make(trees.Shape("tiny-x10", 10 * files, 10 * directories, 2000), work)
    runs = {"116,000 files": scan(work, small), "1,160,000 files": scan(work, large)}
    times = in_turn("2 kB files, cold, empty state", runs, rounds=1)
    target("times as long", times["1,160,000 files"] / times["116,000 files"], at_most=11)
    with peak_memory() as peak:
        scan(work, large, evict=False)()
    target("peak MB, all processes", peak[0], at_most=500)
