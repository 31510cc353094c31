"""What an import refuses before it reads a file."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice

from axdup.catalogue import history
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import State
from axdup.catalogue.symlinks import origin_of
from axdup.change.journal import Journal, load_all
from axdup.display import quote, size
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.mounts import bare_mount_point
from axdup.fs.spelling import true_path
from axdup.fs.tree import walk_tree
from axdup.fs.volumes import Volumes
from axdup.importing.import_plan import ImportPlan
from axdup.model.errors import AxdupError
from axdup.model.paths import is_within
from axdup.model.settings import Settings
from axdup.scanning import unplugged

_PROBES = 8  # files


def resolve_archive(typed: str, state: str) -> str:
    """It may be new, but a missing parent is more likely a typing error or an absent disk."""
    if not typed:
        raise AxdupError("No archive to import into was given.")
    archive = true_path(typed)
    if os.path.lexists(archive) and not os.path.isdir(archive):
        raise AxdupError(f"The archive {quote(archive)} is not a folder.")
    if not os.path.isdir(parent := os.path.dirname(archive)):
        raise AxdupError(f"There is no folder {quote(parent)} for the archive. Is it mounted?")
    place = places_now().of_folder(archive)
    if why := place.why_closed or place.why_transient:
        raise AxdupError(f"The archive cannot be {why}: {quote(archive)}.")
    if place.backup:
        raise AxdupError(
            f"{quote(archive)} is in a backup. Import into its archive, and run `axdup backup`."
        )
    if is_within(archive, true_path(state)):
        raise AxdupError(f"The archive cannot be in the state folder: {quote(archive)}.")
    return archive


def require_usable_sources(folders: Sequence[str], archive: str, *, to_move: bool) -> None:
    _require_apart(folders, archive)
    for folder in folders:
        if not os.listdir(folder):
            raise AxdupError(f"{quote(folder)} is empty. Is it mounted?")
        if to_move:
            require_writable(folder, "--move cannot work, since the source")


def _require_apart(folders: Sequence[str], archive: str) -> None:
    for source in folders:
        (disk, inner), (archives_disk, archives_inner) = origin_of(source), origin_of(archive)
        if is_within(source, archive) or is_within(archive, source):
            inner, archives_inner, how = source, archive, ""
        elif disk == archives_disk or _show_the_same_files(source, archive):
            how = ", seen through a second mount"
            if disk != archives_disk:
                inner = archives_inner
        else:
            continue
        ours, theirs = f"source {quote(source)}", f"archive {quote(archive)}"
        if inner == archives_inner:
            raise AxdupError(f"The {ours} is the {theirs} itself{how}.")
        if is_within(inner, archives_inner):
            raise AxdupError(f"The {ours} is inside the {theirs}{how}. Move it out first.")
        if is_within(archives_inner, inner):
            raise AxdupError(f"The {theirs} is inside the {ours}{how}, and would be wiped with it.")


def _show_the_same_files(source: str, archive: str) -> bool:
    """For a second mount whose origin the mount table does not tell."""
    with Aliases() as aliases:
        if not aliases.is_relayed(f"{source}/") and not aliases.is_relayed(f"{archive}/"):
            return False
        paths = (entry.path for entry in walk_tree(source) if not os.path.isdir(entry))
        faces = ((path, os.path.join(archive, os.path.relpath(path, source))) for path in paths)
        relations = {aliases.relation(*pair) for pair in islice(faces, _PROBES)}
        return relations == {Relation.SAME}


def require_mounted(state: State, archive: str) -> None:
    """Or the photos would fill the system's disk, and be hidden once the real one is mounted."""
    places = unplugged.survey(Settings((archive,)), history.scans(state))
    bare = next((place.path for place in places if place.unplugged), bare_mount_point(archive))
    holds_files = any(place.path == archive for place in places)
    if not bare and not holds_files:
        journals = load_all(state.journals)
        bare = archive if _was_on_another_volume(archive, journals) else None
    if bare:
        raise AxdupError(
            f"{quote(bare)} has no files, and looks like the place of a disk that is not mounted."
            " Mount it, or add --allow-empty to import there all the same."
        )


def _was_on_another_volume(archive: str, journals: Iterable[Journal]) -> bool:
    """By the last import into it."""
    volumes = [
        intent.volume
        for journal in journals
        for intent in journal.imports[:1]
        if is_within(intent.path, archive)
    ]
    return bool(volumes) and volumes[-1] != Volumes().holding(f"{archive}/")


def require_writable(folder: str, role: str) -> None:
    if not os.access(folder, os.W_OK):
        raise AxdupError(f"{role} {quote(folder)} is read-only. Nothing was changed.")


def require_room(plan: ImportPlan) -> None:
    if plan.needed_bytes > plan.free_bytes:
        raise AxdupError(
            f"The import needs {size(plan.needed_bytes)}, but only {size(plan.free_bytes)}"
            f" is free in {quote(plan.archive)}. Nothing was changed."
        )
