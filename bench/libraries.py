"""What a Lightroom catalogue that lists every file adds to a scan."""

import os
import random
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from axdup.catalogue.library_store import LibraryStore
from bench import trees
from bench.measure import in_turn, peak_memory, target, timed
from tests.support.libraries import Lightroom
from tests.support.project import BIN


def _catalogue_of(tree: trees.Tree, path: Path) -> None:
    """With about as much XMP and as many settings for each photo as Lightroom stores."""
    chance, unfinished = random.Random("catalogue"), path.with_suffix(".part")
    words = [f"Subject {number // 20}|Word {number}" for number in range(2_000)]
    fields = "".join(f'   exif:Field{n}="{n * 7919 % 1000}/100"\n' for n in range(70))
    with closing(Lightroom(unfinished, tree.root)) as builder:
        for number, file in enumerate(sorted(tree.paths())):
            is_loved = chance.random() < 0.2
            builder.add(
                os.path.relpath(file, tree.root),
                taken=f"20{number % 25:02}-06-{1 + number % 28:02}T12:00:{number % 60:02}",
                rating=chance.choice([None, None, 3, 4, 5]),
                title=f"Title {number}" if is_loved else "",
                caption=f"A caption for photo {number}" if is_loved else None,
                place=(59 + chance.random(), 18.0) if number % 2 else (None, None),
                keywords=chance.sample(words, chance.randrange(5)),
                albums=[f"Album {number // 500}"] if is_loved else [],
                people=[f"Person {number % 50}"] if number % 10 == 0 else [],
                edited=is_loved,
                more_xmp=f'{fields}   xmpMM:DocumentID="{chance.randbytes(16).hex()}"',
                settings="Exposure2012 = 0,\n" * 80,
            )
    unfinished.rename(path)


def main(work: Path, items: int = 200_000) -> None:
    tree = trees.make(trees.Shape(f"listed-{items}", items, items // 85, 2000), work)
    catalogue = work / f"library-{items}" / "bench.lrcat"
    if not catalogue.exists():
        _catalogue_of(tree, catalogue)
    peaks: dict[str, float] = {}
    with tempfile.TemporaryDirectory(dir=work) as folder:
        report = Path(folder, "report.json")

        def scan(state: str, *, is_first: bool) -> float:
            command: list[str | Path] = [BIN / "axdup", "scan", tree.root, "--format", "json"]
            command += ["--state", Path(folder, state)]
            command += ["--library", catalogue] if state == "with" else []
            if is_first:
                shutil.rmtree(Path(folder, state), ignore_errors=True)
                trees.evict([*tree.paths(), str(catalogue)])
            with peak_memory(0.1) as peak:  # a second process reads the library
                seconds = timed(command, report)
            tree.check(report)
            peaks[state] = max(peaks.get(state, 0), peak[0])
            return seconds

        def stored() -> list[int]:
            """Each reading gives the folders new ids."""
            with LibraryStore(f"{folder}/with/workdir") as store:
                return [found.id for found in store.folders_of(str(catalogue))]

        title = f"{items:,} files of 2 kB, and a catalogue of {catalogue.stat().st_size >> 20} MiB"
        runs = {
            "first scan": lambda: scan("without", is_first=True),
            "first scan, with the library": lambda: scan("with", is_first=True),
        }
        alone, together = in_turn(title, runs).values()
        before = stored()
        runs = {
            "rescan": lambda: scan("without", is_first=False),
            "rescan, with the library": lambda: scan("with", is_first=False),
        }
        in_turn("The same, unchanged", runs)
        target("times that it was read again", not before or stored() != before, at_most=0)
    target("time added, of a first scan", (together - alone) / alone, at_most=1)
    target("MB added", peaks["with"] - peaks["without"], at_most=200)
