"""The names that files get on a disk that ignores case and refuses some characters."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from axdup.fs.spelling import fitted, folded

_NUMBER = re.compile(r"~\d+")


def respelled_paths(
    names_by_folder: Iterable[tuple[str, Iterable[str]]], fit: Callable[[str], str]
) -> dict[str, str]:
    """For each file that cannot keep its path, the one that it gets. The top folder is ""."""
    files: dict[str, list[str]] = defaultdict(list)
    subfolders: dict[str, set[str]] = defaultdict(set)
    for folder, names in names_by_folder:
        files[folder] += names
        while folder:
            folder, _, name = folder.rpartition("/")
            subfolders[folder].add(name)
    paths, pending = {}, [("", "")]
    while pending:
        prefix, new_prefix = pending.pop()
        folder = prefix.removesuffix("/")
        changed = _respelled_names([*files[folder], *subfolders[folder]], fit)
        if changed or prefix != new_prefix:
            for name in files[folder]:
                if (path := new_prefix + changed.get(name, name)) != prefix + name:
                    paths[prefix + name] = path
        for name in subfolders[folder]:
            pending.append((f"{prefix}{name}/", f"{new_prefix}{changed.get(name, name)}/"))
    return paths


def _respelled_names(names: Collection[str], fit: Callable[[str], str]) -> dict[str, str]:
    """Of those that the disk takes for one, all but the first get a number."""
    twins: dict[str, list[str]] = defaultdict(list)
    for name in names:
        twins[folded(fit(name))].append(name)
    taken, changed = set(twins), {}
    for _, group in sorted(twins.items()):
        first, *others = sorted(group, key=lambda name: (fit(name) != name, name))
        if fit(first) != first:
            changed[first] = fit(first)
        for name in others:
            stem, dot, extensions = fit(name).partition(".")  # so a sidecar's name still matches
            numbered = (f"{stem}~{number}{dot}{extensions}" for number in itertools.count(2))
            changed[name] = next(new for new in numbered if folded(new) not in taken)
            taken.add(folded(changed[name]))
    return changed


def plain_path(path: str) -> str:
    """Equal for a path and each that it may get."""
    return "/".join(_NUMBER.sub("", folded(fitted(name))) for name in path.split("/"))
