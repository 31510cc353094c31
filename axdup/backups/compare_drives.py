"""The files in which an archive and its backup differ, from the catalogue alone."""

from collections import defaultdict
from collections.abc import Iterator

from blake3 import blake3

from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.memory_store import MemoryStore
from axdup.model.drives import Drive, DriveFile

_CONTENTS = """
SELECT CAST(group_concat(hex(ifnull(damage.digest, files.digest)) || name, '/') AS BLOB)
FROM files LEFT JOIN damage ON damage.file = files.id WHERE id BETWEEN ? AND ?
"""

_Sides = tuple[list[DriveFile], list[DriveFile]]  # the archive's, and the backup's


def differences(store: DriveStore, archive: Drive, backup: Drive) -> _Sides:
    """The files of each that the other lacks, by path and right digest."""
    folders = list(differences_by_folder(store, archive, backup))
    return [x for ours, _ in folders for x in ours], [x for _, theirs in folders for x in theirs]


def differences_by_folder(store: DriveStore, archive: Drive, backup: Drive) -> Iterator[_Sides]:
    """A folder that the backup has whole, but at another path, comes together with that."""
    memory = MemoryStore(store)
    if "" != memory.contents_key(archive) == memory.contents_key(backup):
        return
    our_runs, their_runs = store.runs_by_folder(archive), store.runs_by_folder(backup)
    left_behind = defaultdict(list)
    for prefix in sorted(their_runs.keys() - our_runs.keys(), reverse=True):
        left_behind[_folder_key(store, their_runs[prefix])].append(their_runs[prefix])
    for prefix, ours in sorted(our_runs.items()):
        theirs = their_runs.get(prefix, [])
        if theirs and _contents(store, ours) == _contents(store, theirs):
            continue
        if not theirs and left_behind and (alike := left_behind.get(_folder_key(store, ours))):
            theirs = alike.pop()
        our_files, their_files = _files(store, ours), _files(store, theirs)
        yield (
            [file for key, file in our_files.items() if key not in their_files],
            [file for key, file in their_files.items() if key not in our_files],
        )
    for alike in left_behind.values():
        yield from (([], list(_files(store, theirs).values())) for theirs in reversed(alike))


def _folder_key(store: DriveStore, runs: list[Run]) -> bytes:
    return blake3(b"/".join(sorted(_contents(store, runs)))).digest()


def _contents(store: DriveStore, runs: list[Run]) -> set[bytes]:
    texts = (store.db.execute(_CONTENTS, (x.first_file, x.last_file)).fetchone()[0] for x in runs)
    return set(b"/".join(texts).split(b"/"))


def _files(store: DriveStore, runs: list[Run]) -> dict[tuple[str, bytes], DriveFile]:
    return {(file.path, file.digest): file for run in runs for file in store.files_in(run)}
