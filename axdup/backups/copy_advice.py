"""The commands that would give enough copies to what has too few."""

import os

import numpy as np

from axdup.backups.count_copies import Count, Place, shared_prefix
from axdup.display import counted, quote
from axdup.model.drives import Drive
from axdup.model.files import Mask, Numbers
from axdup.model.paths import is_within


class CopyAdvice:
    def __init__(self, count: Count, wanted: int) -> None:
        self.commands: list[tuple[str, ...]] = []
        self.advice: list[str] = []
        self._count, self._census, self._wanted = count, count.census, wanted
        # These two follow the commands, as if each had been run.
        self._copies = count.copies.copy()
        self._on_disk = {drive.disk: count.on_disk(drive.disk) for drive in count.drives}
        self._needed: set[Place] = set()

        census = count.census
        sources = count.files[census.sound[count.files]]
        self._repair(census.contents_of(count.files) & (count.copies > 0))
        targets: dict[str, None] = {}
        for place in count.places.values():
            files = sources[census.drive[sources] == place.id]
            while len(files := self._still_short(files)) and (to := self._target(place, files)):
                self._import(place, files, to)
                targets[to.name] = None
        self.commands += [("axdup", "drives", "update", name) for name in targets]
        self._advise()

    def _still_short(self, files: Numbers) -> Numbers:
        return files[self._copies[self._census.content[files]] < self._wanted]

    def _gain(self, drive: Drive, contents: Mask) -> None:
        self._copies += contents & ~self._on_disk[drive.disk]
        self._on_disk[drive.disk] |= contents
        self._needed.add(self._count.places[drive.id])

    def _repair(self, mendable: Mask) -> None:
        """An import would take a damaged file for the copy that it once was."""
        census = self._census
        for drive in self._count.drives:
            contents = mendable & census.contents_of(census.damaged & (census.drive == drive.id))
            if contents.any():
                self.commands.append(("axdup", "verify", drive.name, "--repair", "--apply"))
                self._gain(drive, contents)
                sources = self._count.files[contents[census.content[self._count.files]]]
                self._needed.update(self._count.places[x] for x in np.unique(census.drive[sources]))

    def _target(self, source: Place, files: Numbers) -> Drive | None:
        """Of the drives that would add a copy, the one that is most like a backup of the source."""
        census, merits = self._census, {}
        in_source = census.contents_of(census.drive == source.id)
        for drive in self._count.drives:
            place = self._count.places[drive.id]
            if place.online and source.online and _overlap(place.path, source.path):
                continue  # `import` would refuse
            if not self._on_disk[drive.disk][census.content[files]].all():
                shared = np.count_nonzero(in_source & self._count.on_drives([drive]))
                merits[drive] = shared, place.online
        return max(merits, key=lambda drive: merits[drive], default=None)

    def _import(self, source: Place, files: Numbers, to: Drive) -> None:
        census, target = self._census, self._count.places[to.id]
        contents, prefix = census.contents_of(files), ""
        lacking = census.contents_of((census.drive == source.id) & (census.size > 0))
        lacking &= ~self._count.on_drives([to])
        if (lacking & ~contents).any():  # the whole source would be more than is needed
            runs = np.flatnonzero(np.bincount(census.run[files])).tolist()
            prefix = shared_prefix(os.fsdecode(census.runs[run].prefix) for run in runs)
        if prefix.startswith("~"):  # which no layout may
            prefix = ""
        folder = os.path.normpath(os.path.join(source.path, prefix))
        layout = prefix.replace("{", "{{").replace("}", "}}") + "{folder}"
        # A backup is to have the same files, and no sidecars of its own.
        options = ["--into", target.path, "--layout", layout, "--no-carry", "--all-files"]
        if target.online and not to.files:  # it was recognised, so it is no bare mount point
            options.append("--allow-empty")
        self.commands.append(("axdup", "import", folder, *options, "--apply"))
        self._gain(to, contents)
        self._needed.add(source)

    def _advise(self) -> None:
        if away := sorted(quote(x.name or "") for x in self._needed if not x.online):
            self.advice.append(
                f"Plug in {' and '.join(away)} first, and ask again, since the paths may change."
            )
        short = self._still_short(self._count.files)
        has_no_source = ~self._census.sound[short] & (
            self._copies[self._census.content[short]] == 0
        )
        if lost := np.count_nonzero(has_no_source):
            self.advice.append(
                f"No drive has a good copy of {counted(int(lost), 'file')} that turned out to be"
                " damaged, unreadable, changed or gone. For details, run `axdup verify`."
            )
        if left := len(short) - lost:
            self.advice.append(
                f"There is no drive on another disk to copy {counted(int(left), 'file')} to."
                " Add one with `axdup drives add NAME PATH`, and ask again."
            )


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)
