"""Drives as the archives that `missing` looks in."""

import glob
import os
from collections.abc import Sequence
from typing import NamedTuple

from axdup.app import drives as drive_cases
from axdup.catalogue.whereabouts import locate
from axdup.engine.state import State
from axdup.fs.spelling import true_path
from axdup.model.display import command_line, quote
from axdup.model.drives import Drive
from axdup.model.errors import AxdupError
from axdup.model.missing import AskedDrive
from axdup.model.paths import is_within
from axdup.query.missing import holds_anything


class Asked(NamedTuple):
    told: tuple[AskedDrive, ...] = ()
    away: tuple[Drive, ...] = ()

    @property
    def folders(self) -> list[str]:
        return [drive.path for drive in self.told if drive.online]

    def excludes(self, others: Sequence[str]) -> list[str]:
        """For what is no part of the plugged-in drives, unless the other folders have it."""
        return [
            glob.escape(path)
            for top in self.folders
            for path in drive_cases.left_out_of(top)
            if not any(is_within(root, path) for root in (*others, *self.folders))
            if not any(is_within(path, root) for root in others)
        ]


def find(state: State, names: Sequence[str]) -> Asked:
    if not names:
        return Asked()
    told, away = [], []
    with drive_cases._opened(state) as store:
        for drive in map(store.named, dict.fromkeys(names)):
            if drive.updated is None:
                command = command_line(["axdup", "drives", "update", drive.name])
                raise AxdupError(
                    f"The drive {quote(drive.name)} has not been read to the end."
                    f" Plug it in and run: {command}"
                )
            where = locate(store, drive)
            if where.path:
                told.append(AskedDrive(drive.name, where.path, online=True))
            else:
                as_of = drive_cases._as_text(drive.updated)
                told.append(AskedDrive(drive.name, drive.seen_at, False, as_of, where.doubt))
                away.append(drive)
    return Asked(tuple(told), tuple(away))


def refuse_empty_places(state: State, archives: Sequence[str]) -> None:
    """Where a drive was until it was unplugged, all would seem missing."""
    for path in map(true_path, filter(None, archives)):
        if os.path.lexists(path) and holds_anything(path):
            continue
        drives = drive_cases.list_drives(state)
        here = [x for x in drives if is_within(path, x.path) or is_within(x.path, path)]
        away = [drive.name for drive in here if not drive.online]
        if away and not any(drive.online and is_within(path, drive.path) for drive in here):
            options = " or ".join(command_line(["--drive", name]) for name in away)
            raise AxdupError(
                f"{quote(path)} has no files, since the drive {' or '.join(map(quote, away))}"
                f" is away. Plug it in, or ask what it held with {options}."
            )
