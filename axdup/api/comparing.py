"""`axdup missing`, `folders` and `diff`, as Python functions."""

from collections.abc import Iterable

from axdup.catalogue.state_folder import State
from axdup.comparing import compare
from axdup.comparing.diff import diff as diff_scans
from axdup.comparing.diff_records import Diff
from axdup.comparing.folders_records import FoldersReport
from axdup.comparing.missing_records import MissingReport
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.settings import DEFAULT_READERS, ScanOptions


def missing(
    sources: StrPath | Iterable[StrPath],
    archives: StrPath | Iterable[StrPath] = (),
    *,
    drives: str | Iterable[str] = (),
    similar: bool = False,
    videos: bool = False,
    quick: bool = False,
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    rehash: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> MissingReport:
    """Find the sources' files that have no copy in an archive, as `axdup missing` does.

    Looks at every file type, and finds a copy under any name. The result is `safe` only if every
    file was checked and found, and so never with a filter. AxdupError means that there is no
    verdict. With `similar`, a photo is also found if the archive has it in an equal or better
    version that lacks nothing, and is then listed in `versions`; `videos` does the same for videos.
    A source may be a zip or tar file, whose members need exact copies. Of the `drives`, one that
    is away answers from the catalogue, and a copy that is only remembered is never `safe`.
    Each file and its copy are read from the disk. `quick` goes by remembered digests instead, and
    is never `safe`.
    """
    options = ScanOptions(
        similar=similar,
        videos=videos,
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
    )
    return compare.find_missing(
        State(state),
        as_paths(sources),
        as_paths(archives),
        options,
        drives=as_strings(drives),
        quick=quick,
    )


def folders(
    paths: StrPath | Iterable[StrPath],
    *,
    references: StrPath | Iterable[StrPath] = (),
    keep: Iterable[str] = (),
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    rehash: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> FoldersReport:
    """Find identical, contained and overlapping folders, as `axdup folders` does.

    Looks at every file type, and changes nothing.
    """
    options = ScanOptions(
        references=as_paths(references),
        keep=as_paths(keep),
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
    )
    return compare.find_folders(State(state), as_paths(paths), options)


def diff(
    old: int | str | None = None,
    new: int | str | None = None,
    *,
    allow_empty: bool = False,
    state: StrPath | None = None,
) -> Diff:
    """Tell what changed between two scans, as `axdup diff` does.

    `old` and `new` are numbers or times from the history. By default `new` is the latest scan,
    and `old` the one before it of the same folders. `allow_empty` says that a folder which looks
    unplugged was emptied.
    """
    return diff_scans(State(state), _name(old), _name(new), allow_empty=allow_empty)


def _name(scan: int | str | None) -> str | None:
    return None if scan is None else str(scan)
