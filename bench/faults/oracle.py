"""What must hold, judged on the real folder behind any mounts. It knows nothing of axdup's code."""

from typing import NamedTuple

from bench.faults.trees import read_file, read_tree


class Violation(Exception):
    def __init__(self, rule: str, detail: object) -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail


class Excuses(NamedTuple):
    """The two things that an undo cannot always give back."""

    empty_folders: bool  # those of the quarantine stay, if the disk refused to remove one
    hard_links: bool  # if the disk refused a link, or the names lie on two mounts


def _is_ours(name: str) -> bool:
    return ".axdup-" in name


class Oracle:
    def __init__(self, root: str) -> None:
        self.original = self.tree = read_tree(root)
        self.ever_changed = False

    def after_command(self, root: str, *, removes: bool, faulted: bool) -> None:
        before, self.tree = self.tree, read_tree(root)
        self.ever_changed |= self.tree != before
        self._nothing_is_lost(faulted)
        for name, first in self.original.items():
            if first.kind != "file" or name not in before:
                continue
            now = self.tree.get(name)
            if now is None:
                if not removes:
                    raise Violation("a name is missing", name)
                continue
            content = read_file(f"{root}/{name}") if now.kind == "symlink" else now.content
            if content != first.content:
                raise Violation("a name no longer gives its bytes", (name, content))

    def _nothing_is_lost(self, faulted: bool) -> None:
        """Quarantine and trash do not count. Only after a fault may a file wait under .aside."""
        present = {
            entry.content
            for name, entry in self.tree.items()
            if entry.kind == "file"
            and (not _is_ours(name) or (faulted and name.endswith(".aside")))
        }
        for name, entry in self.original.items():
            if entry.kind == "file" and entry.content not in present:
                raise Violation("a content is lost", name)

    def after_undoing_all(self, root: str, elsewhere: str, excuses: Excuses) -> None:
        tree = read_tree(root)
        for name in self.original:
            if name not in tree:
                raise Violation("undo left a name missing", name)
        strays = read_tree(elsewhere) | {name: tree[name] for name in tree.keys() - self.original}
        for name, entry in sorted(strays.items(), reverse=True):
            if not (entry.kind == "folder" and _is_ours(name) and excuses.empty_folders):
                raise Violation(f"undo left a stray {entry.kind}", name)
        for name, entry in self.original.items():
            for field, was, now in zip(entry._fields, entry, tree[name], strict=True):
                if was != now and not (field == "same_as" and excuses.hard_links):
                    what = "hard links" if field == "same_as" else field
                    raise Violation(f"undo did not restore the {what}", (name, was, now))
