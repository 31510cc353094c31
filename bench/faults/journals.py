"""Lost journals for the campaign, and what an undo must still give back."""

from pathlib import Path

from bench.faults.oracle import Oracle, Violation
from bench.faults.trees import read_tree

# "one-hole" leaves the journal's spare whole, so an undo must give back all as ever.
LOSSES = ("deleted", "hole", "one-hole")

_QUARANTINE = ".axdup-quarantine"


def lose(files: list[Path], how: str) -> None:
    """The files are a journal and its spare."""
    for file in files[:1] if how == "one-hole" else files:
        if how == "deleted":
            file.unlink()
        else:
            text = file.read_bytes()
            third = len(text) // 3
            file.write_bytes(text[:third] + bytes(third) + text[2 * third :])


def quarantines_in(*roots: str) -> list[str]:
    paths = (f"{root}/{name}" for root in roots for name in read_tree(root))
    return [path for path in paths if path.endswith(f"/{_QUARANTINE}")]


def in_quarantine(*roots: str) -> set[tuple[str, bytes]]:
    """The last part of each file's name, and its bytes."""
    return {
        (Path(name).name, entry.content)
        for root in roots
        for name, entry in read_tree(root).items()
        if entry.kind == "file" and _QUARANTINE in name
    }


def require_restored(oracle: Oracle, quarantined: set[tuple[str, bytes]]) -> None:
    """Each file that was in a quarantine is back under a name that it had."""
    back = {
        (Path(name).name, entry.content)
        for name, entry in oracle.tree.items()
        if name in oracle.original
    }
    precious = oracle.precious()
    for name, content in quarantined - back:
        if content in precious:
            raise Violation("a file is stranded in the quarantine", name)


def require_hole_told(oracle: Oracle, *, was_told: bool) -> None:
    for name, entry in oracle.original.items():
        is_back = name in oracle.tree and oracle.tree[name].kind == entry.kind
        is_owed = entry.content in oracle.precious() and not oracle.was_purged(name)
        if not is_back and not was_told and is_owed:
            raise Violation("undo did not tell of a hole in its journal", name)
