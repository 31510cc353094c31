"""From what a user typed to the folders that a backup serves. A wrong pair is refused."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from axdup.backups.drives import drive_named
from axdup.catalogue.drive_mounts import locate
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import read_header
from axdup.display import command_line, quote
from axdup.fs.mounts import absent_mount_point, bare_mount_point, mount_of, nearest_existing
from axdup.fs.spelling import true_path
from axdup.fs.volumes import behind_relays, volume_of
from axdup.model.drives import Side
from axdup.model.errors import AxdupError
from axdup.model.filters import MEMORY
from axdup.model.paths import is_within, with_parents
from axdup.scanning.scan_settings import resolve_roots


class ChosenPairs(NamedTuple):
    backups: dict[str, list[str]]  # real paths, by archive. A backup's folder may not exist yet
    away: list[str]  # the names of the drives that are not plugged in


def choose_pairs(store: DriveStore, archive: str | None, backups: Sequence[str]) -> ChosenPairs:
    """With no backups, the known ones of the archive; with no archive, every known pair."""
    if archive is None:
        return _known_pairs(store, None)
    top = _archive_folder(store, archive)
    if not backups:
        return _known_pairs(store, top)
    folders, away = [], []
    for typed in backups:
        if not (drive := drive_named(store, typed)):
            folders.append(_backup_folder(store, typed))
        elif path := locate(store, drive).path:
            folders.append(path)
        else:
            away.append(drive.name)
    if not folders:
        raise _none_plugged_in(away)
    folders = list(dict.fromkeys(folders))
    _require_apart([top, *folders])
    for folder in folders:
        _require_roles(store, top, folder)
    return ChosenPairs({top: folders}, away)


def _known_pairs(store: DriveStore, only: str | None) -> ChosenPairs:
    chosen = ChosenPairs({}, [])
    sides = [(pair.archive, pair.backup) for pair in MemoryStore(store).pairs()]
    if only and (header := read_header(only)) and not header.archive:  # as on a new computer
        sides += [(replace(pair.archive, path=only), pair.backup) for pair in header.pairs]
    for pair in sides:
        archive, backup = (_folder_of(store, side) for side in pair)
        if only and archive != only:
            continue
        if not archive or not backup:
            name = pair[1 if archive else 0].name
            chosen.away.extend({name}.difference(chosen.away))
        elif backup not in chosen.backups.setdefault(archive, []):
            chosen.backups[archive].append(backup)
    if chosen.backups:
        return chosen
    if chosen.away:
        raise _none_plugged_in(chosen.away)
    raise AxdupError("No backup is known yet. Make one with: axdup backup ARCHIVE BACKUP --apply")


def _none_plugged_in(away: Sequence[str]) -> AxdupError:
    return AxdupError(f"Nothing can be backed up. Plug in {' or '.join(map(quote, away))}.")


def _folder_of(store: DriveStore, side: Side) -> str | None:
    """None while it is away."""
    if drive := MemoryStore(store).drive_of(side):
        return locate(store, drive).path
    header = read_header(side.path)
    return true_path(side.path) if header and header.identity == side.identity else None


def _archive_folder(store: DriveStore, typed: str) -> str:
    if not (drive := drive_named(store, typed)):
        return resolve_roots([typed])[0]
    where = locate(store, drive)
    if not where.path:
        advice = where.doubt or "Plug it in."
        raise AxdupError(
            f"Cannot find the archive {quote(typed)}, last seen at {quote(drive.seen_at)}. {advice}"
        )
    return where.path


def _backup_folder(store: DriveStore, typed: str) -> str:
    if not typed or "\0" in typed:
        raise AxdupError(f"{typed!r} is no folder and no drive.")
    path = true_path(typed)
    if not os.path.isdir(existing := nearest_existing(path)):
        raise AxdupError(f"Cannot back up to {quote(path)}: {quote(existing)} is not a folder.")
    if not os.access(existing, os.R_OK | os.X_OK):
        raise AxdupError(f"Cannot back up to {quote(path)}: you may not read {quote(existing)}.")
    if "/" not in typed and existing != path and (names := list(_names(store))):
        raise AxdupError(  # or a mistyped name would fill the working folder
            f"There is no drive or folder named {quote(typed)}. The drives are {', '.join(names)}."
            f" To make a new folder, write ./{quote(typed)}"
        )
    _require_mounted(store, path)
    return path


def _names(store: DriveStore) -> Iterator[str]:
    return (quote(drive.name) for drive in store.drives() if drive.is_named)


def _require_mounted(store: DriveStore, path: str) -> None:
    """Or the photos would fill the system's disk, and be hidden once the real one is mounted."""
    drives = store.drives()
    here = [locate(store, drive, [path]).path for drive in drives if drive.is_named]
    if any(top and is_within(path, top) for top in here):
        return
    inner_path = mount_of(path).inner_path(path)
    last_here = [drive for drive in drives if drive.seen_at == path and drive.is_named]
    # Another disk on the same mount point is a further backup, as when two take turns.
    if last_here and all(drive.inner_path != inner_path for drive in last_here):
        if not read_header(path):
            raise AxdupError(
                f"{quote(path)} is where the drive {quote(last_here[0].name)} was, and its disk"
                " is not mounted. Mount it. If that drive is gone for good, run:"
                f" {command_line(['axdup', 'drives', 'forget', last_here[0].name])}"
            )
    elif bare := bare_mount_point(path) or absent_mount_point(path):
        raise AxdupError(
            f"{quote(bare)} looks like the place of a disk that is not mounted. Mount it. To back"
            " up there all the same, make the folder and name it with `axdup drives add`."
        )


def _require_apart(folders: Sequence[str]) -> None:
    for one, other in itertools.permutations(folders, 2):
        (volume, inner), (other_volume, other_inner) = _on_its_disk(one), _on_its_disk(other)
        if is_within(one, other) or (volume == other_volume and is_within(inner, other_inner)):
            relation = "is" if inner == other_inner else "lies inside"
            raise AxdupError(
                f"{quote(one)} {relation} {quote(other)}. An archive and each of its backups need"
                " a folder of their own."
            )


def _on_its_disk(path: str) -> tuple[str, str]:
    """Whichever mount shows it, and whether or not it exists."""
    existing, mount = behind_relays(path)
    rest = os.path.relpath(path, nearest_existing(path))
    return volume_of(existing), os.path.normpath(os.path.join(mount.inner_path(existing), rest))


def _require_roles(store: DriveStore, archive: str, backup: str) -> None:
    if original := _archive_of(store, archive):
        raise AxdupError(_why_no_archive(store, archive, original, backup))
    header = read_header(backup)
    is_archive = header and header.pairs and not header.archive
    # A copy that another program made has the archive's `.axdup/` too.
    if header and is_archive and _folder_of(store, header.pairs[0].archive) != archive:
        raise AxdupError(f"{quote(backup)} is an archive with backups, so it cannot be a backup.")
    owner = _archive_of(store, backup)
    if owner and (found := _folder_of(store, owner)) and found != archive:
        mine = read_header(archive)
        if not mine or mine.identity != owner.identity:
            raise AxdupError(
                f"{quote(backup)} is the backup of {quote(found)}, which is still there. Choose"
                f" another folder for this backup. Or, if {quote(archive)} takes that archive's"
                " place, unplug or rename the old one and run this again."
            )
    for above in with_parents(os.path.dirname(backup)):
        if (outer := read_header(above)) and outer.pairs:
            raise AxdupError(
                f"{quote(backup)} lies inside {quote(above)}, which is an archive or a backup."
                " Choose a folder beside that one."
            )


def _why_no_archive(store: DriveStore, folder: str, original: Side, backup: str) -> str:
    found = _folder_of(store, original)
    own, other = read_header(folder), read_header(backup)
    if found in (None, folder) and own and other and own.identity == other.identity:
        return (
            f"{quote(folder)} and {quote(backup)} both have the hidden folder of one backup, so one"
            f" was copied from the other. If {quote(folder)} is your new archive, delete"
            f" {quote(f'{folder}/{MEMORY}')} and run this again."
        )
    if not found:
        advice = (
            f"If that is lost and this is now your archive, delete {quote(f'{folder}/{MEMORY}')}"
            " and forget its drive."
        )
    elif found == backup:
        advice = "The archive comes first. To restore files, copy them back with any program."
    else:
        advice = f"Back up the archive itself: {command_line(['axdup', 'backup', found, backup])}"
    return f"{quote(folder)} is a backup of {quote(found or original.path)}. {advice}"


def _archive_of(store: DriveStore, folder: str) -> Side | None:
    """If the folder is a backup. The disk tells, or else the catalogue."""
    if header := read_header(folder):
        return header.archive
    drives = (drive for drive in store.drives() if locate(store, drive, [folder]).path == folder)
    return next(filter(None, map(MemoryStore(store).archive_of, drives)), None)
