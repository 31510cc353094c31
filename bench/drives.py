"""`axdup copies` on a generated catalogue of five drives with a million files each."""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import axdup
from axdup.catalogue.catalogue import Catalogue, next_file_id
from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.state_folder import State
from axdup.model.drives import Drive
from bench.measure import Run as Timed
from bench.measure import in_turn, target, timed
from tests.support.project import BIN

DRIVES = 5
FILES = 1_000_000  # on each
IN_A_FOLDER = 50
_EVENTS = ("Birthday", "Summer at the lake", "Rome", "Camera uploads", "Skiing with the cousins")
_NAMES = (
    "IMG_{:04}.JPG",
    "DSC0{:04}.ARW",
    "PXL_20230501_12345{:04}.jpg",
    "IMG-20200101-WA{:04}.jpg",
)


def _add_album(store: DriveStore, drive: Drive, album: int, count: int) -> Run:
    """An album has the same path and contents on each drive."""
    db, chance, year = store.db, random.Random(album), 2005 + album // 1000 % 20
    folder = f"Photos/{year}/{year}-{album % 12 + 1:02}-14 {chance.choice(_EVENTS)} {album}"
    paths = (os.fsencode(f"{top}/{folder}") for top in (drive.inner_path, drive.seen_at))
    folder_id = db.execute(
        "INSERT INTO folders (volume, inode, path, seen_at) SELECT id, ?, ?, ? FROM volumes"
        " WHERE name = ?",
        (10**7 + album, *paths, drive.volume),
    ).lastrowid
    first, name, now = next_file_id(db), chance.choice(_NAMES), time.time_ns()
    rows = (
        (
            *(first + number, folder_id, name.format(number).encode(), 10**7 + first + number),
            *(10**6 + chance.getrandbits(24), now, now, chance.getrandbits(63)),
            chance.randbytes(32),
        )
        for number in range(count)
    )
    db.executemany(
        "INSERT INTO files (id, folder, name, inode, size, mtime_ns, ctime_ns, sample, digest,"
        " settled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
        rows,
    )
    return Run(drive.id, first, first + count - 1, os.fsencode(f"{folder}/"), time.time())


def _generate(state: Path, plugged_in: Path, files: int) -> Path:
    """Each drive starts two fifths further into the albums, so a content is on one to three.

    The first drive is a real folder, so that the command has to find it and look at its file.
    """
    axdup.add_drive("disk0", plugged_in, state=state)
    in_a_folder = min(IN_A_FOLDER, files // 5)
    albums = files // in_a_folder
    with Catalogue(str(State(state).workdir)) as catalogue:
        store = DriveStore(catalogue)
        for number in range(1, DRIVES):
            volume = f"uuid:{number:032x}"
            catalogue.db.execute("INSERT INTO volumes (name) VALUES (?)", (volume,))
            store.add(f"disk{number}", volume, "/", f"/media/you/disk{number}", volume)
        for number, drive in enumerate(store.drives()):
            start, runs = number * albums * 2 // 5, store.runs(drive)
            runs += [_add_album(store, drive, start + x, in_a_folder) for x in range(albums)]
            store.set_files(drive, runs, time.time())
    return state


def _copies(state: Path, *arguments: str | Path, shows: str, code: int = 0) -> Timed:
    def run() -> float:
        output, peak = state.with_suffix(".out"), state.with_suffix(".peak")
        command = BIN / "axdup", "copies", *arguments, "--state", state
        seconds = timed([sys.executable, "-m", "bench.peak", peak, *command], output, [code])
        if shows not in output.read_text():
            raise SystemExit(f"The answer lacks {shows!r}:\n{output.read_text()}")
        return seconds

    return run


def _too_few(state: Path, files: int) -> Timed:
    single = files * 4 // 5 + 1  # the first and last two fifths of the albums, and the real file
    return _copies(state, "--fewer-than", "2", shows=f"\n{single:,} files (", code=1)


def _too_few_as_json(state: Path, files: int) -> Timed:
    command = _copies(state, "--fewer-than", "2", "--format", "json", shows='"folders"', code=1)

    def run() -> float:
        seconds = command()
        with state.with_suffix(".out").open("rb") as output:
            lines = (line for line in output if line.startswith(b'  {"digest"'))
            single = sum(json.loads(line.rstrip(b"],\n"))["copies"] == 1 for line in lines)
        if single != files * 4 // 5 + 1:
            raise SystemExit(f"The JSON has {single:,} contents with one copy.")
        return seconds

    return run


def main(work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        photo = folder / "disk0/IMG_0001.JPG"
        photo.parent.mkdir()
        photo.write_bytes(random.Random(0).randbytes(3_000_000))
        sizes = {"hundred": 100 // DRIVES, "tenth": FILES // 10, "all": FILES}
        small, tenth, whole = (_generate(folder / x, photo.parent, n) for x, n in sizes.items())

        runs = {"a tenth": _too_few(tenth, FILES // 10), "all": _too_few(whole, FILES)}
        times = in_turn(
            f"copies --fewer-than 2, {DRIVES} drives of {FILES:,} files", runs, rounds=1
        )
        target("times as long as on a tenth", times["all"] / times["a tenth"], at_most=12)
        target("peak MB", float(whole.with_suffix(".peak").read_text()), at_most=1000)
        times |= in_turn("The same as JSON", {"JSON": _too_few_as_json(whole, FILES)}, rounds=1)
        target("times as long as the text", times["JSON"] / times["all"], at_most=2)
        target("peak MB, as JSON", float(whole.with_suffix(".peak").read_text()), at_most=1000)

        states = {"100 files": small, "all": whole}
        runs = {x: _copies(state, photo, shows="on 1 disk:") for x, state in states.items()}
        times = in_turn("copies FILE", runs, rounds=9)
        target("times as long as on 100 files", times["all"] / times["100 files"], at_most=1.5)

        stored = sum(x.stat().st_size for x in State(whole).workdir.glob(f"{Catalogue.FILENAME}*"))
        target("bytes a file on disk", stored / (DRIVES * FILES), at_most=150)
