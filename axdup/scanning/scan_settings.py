"""From what a user typed to the settings of a scan."""

import os
import re
from collections.abc import Iterable, Sequence

from axdup.display import quote
from axdup.fs.errors import reason
from axdup.fs.spelling import true_path
from axdup.model import keeper
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION, MEDIA_EXTENSIONS
from axdup.model.settings import ScanOptions, Settings
from axdup.scanning.cluster_settings import resolve_cluster
from axdup.scanning.excludes import resolve_excludes


def make_settings(
    paths: Sequence[str] | None,
    options: ScanOptions,
    *,
    default_extensions: tuple[str, ...] = MEDIA_EXTENSIONS,
    working_folder: str = "",
) -> Settings:
    """For the command, Python and `ax run` alike.

    `paths` is None for a build script that walks nothing. Relative excludes and path maps start
    in `working_folder`.
    """
    roots = [*(paths or ()), *options.references]
    similar = options.similar or options.thorough
    settings = Settings(
        roots=() if paths is None else resolve_roots(roots),
        references=resolve_roots(options.references) if options.references else (),
        libraries=_resolve_libraries(options.libraries),
        keep=resolve_rules(options.keep),
        extensions=_resolve_extensions(options) or default_extensions,
        exclude=resolve_excludes(options.exclude, roots, working_folder),
        min_size=options.min_size,
        quick=not options.full,
        similar=similar,
        bursts=similar,
        thorough=options.thorough,
        videos=options.videos,
        rehash=options.rehash,
        ignore_inodes=options.ignore_inodes,
        readers=options.readers,
        cluster=resolve_cluster(options.scheduler, options.path_map, working_folder),
    )
    settings.require_extras()
    return settings


def _resolve_extensions(options: ScanOptions) -> tuple[str, ...]:
    """Takes `jpg`, `.JPG`, `*.jpg` and `jpg,png` alike."""
    given = options.extensions
    words = [word for text in given for word in text.replace(",", " ").split()]
    extensions = tuple(sorted({word.removeprefix("*.").lstrip(".").lower() for word in words}))
    if given and options.all_files:
        raise AxdupError("Ask for some extensions or for all files, not both.")
    if given and (not extensions or any(not e or "/" in e for e in extensions)):
        raise AxdupError(f"Not a list of extensions: {quote(' '.join(given))}. Try: jpg png")
    return ANY_EXTENSION if options.all_files else extensions


def resolve_roots(paths: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    """Real, distinct paths in one order, so that the same tree gives the same report."""
    roots = set()
    for path in (os.fsdecode(path) for path in paths):
        try:
            os.scandir(path).close()
        except NotADirectoryError:
            raise AxdupError(f"Cannot scan {quote(path)}: it is not a folder.") from None
        except OSError as error:
            raise AxdupError(f"Cannot scan {quote(path) or repr('')}: {reason(error)}.") from None
        roots.add(true_path(path))
    if not roots:
        raise AxdupError("No folder to scan was given.")
    return tuple(sorted(roots))


def _resolve_libraries(paths: Sequence[str]) -> tuple[str, ...]:
    for path in paths:
        try:
            os.stat(path)
        except OSError as error:
            raise AxdupError(f"--library {quote(path) or repr('')}: {reason(error)}.") from None
    return tuple(sorted(set(map(true_path, paths))))


def resolve_rules(rules: Sequence[str]) -> tuple[str, ...]:
    resolved = []
    for rule in rules:
        word = re.sub(r"[-_ ]path\Z", "", rule.lower())
        if word in keeper.WORDS:
            resolved.append(word)
        elif os.path.isdir(folder := os.path.expanduser(rule)):
            resolved.append(re.sub(r"([*?[])", r"[\1]", true_path(folder)))
        elif re.search(r"[*?[/]", rule):
            resolved.append(folder)
        else:
            raise AxdupError(
                f"No keep rule {quote(rule)}."
                " Use oldest, newest, shortest, a folder, or a glob such as '*/originals/*'."
            )
    return tuple(resolved)
