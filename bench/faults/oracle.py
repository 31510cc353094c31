"""What must hold, judged on the real folder behind any mounts. It knows nothing of axdup's code."""

from typing import NamedTuple

from bench.faults.tags import is_whole_sidecar, original_of, tags_in
from bench.faults.trees import RATING, Tree, read_file, read_tree


class Violation(Exception):
    def __init__(self, rule: str, detail: object) -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail


class Excuses(NamedTuple):
    """The two things that an undo cannot always give back."""

    empty_folders: bool  # those of the quarantine stay, if the disk refused to remove one
    hard_links: bool  # if the disk refused a link, the names lie on two mounts, or one is unknown


def _is_ours(name: str) -> bool:
    return ".axdup-" in name


def _ratings(tree: Tree) -> set[bytes]:
    """Those in quarantine do not count."""
    return {
        value
        for name, entry in tree.items()
        if not _is_ours(name) or name.endswith(".aside")
        for attribute, value in entry.xattrs
        if attribute == RATING
    }


class Oracle:
    def __init__(self, root: str) -> None:
        self.original = self.tree = read_tree(root)
        self.ever_changed = False

    def look(self, root: str) -> None:
        before, self.tree = self.tree, read_tree(root)
        self.ever_changed |= self.tree != before

    def precious(self) -> set[bytes]:
        """The contents that no command may ever take away."""
        return {entry.content for entry in self.original.values() if entry.kind == "file"}

    def was_purged(self, name: str) -> bool:
        """For good. A clean's purged file can still come back from its keeper."""
        return False

    def after_command(self, root: str, *, removes: bool, faulted: bool) -> None:
        before = self.tree
        self.look(root)
        self._nothing_is_lost(faulted)
        if lost := _ratings(self.original) - _ratings(self.tree):
            raise Violation("a rating is lost", lost)
        for name, first in self.original.items():
            if first.kind != "file" or name not in before:
                continue
            now = self.tree.get(name)
            if now is None:
                if not removes and not (faulted and self._may_be_set_aside(name)):
                    raise Violation("a name is missing", name)
                continue
            content = read_file(f"{root}/{name}") if now.kind == "symlink" else now.content
            if not self.stands_for(first.content, content):
                raise Violation("a name no longer gives its bytes", (name, content))

    def _may_be_set_aside(self, name: str) -> bool:
        return False

    def _is_our_folder(self, name: str) -> bool:
        return _is_ours(name)

    def stands_for(self, first: bytes, now: bytes | None) -> bool:
        return now == first

    def _present(self, faulted: bool) -> set[bytes]:
        """Quarantine and trash do not count. Only after a fault may a file wait under .aside."""
        return {
            entry.content
            for name, entry in self.tree.items()
            if entry.kind == "file"
            and (not _is_ours(name) or (faulted and name.endswith(".aside")))
        }

    def _nothing_is_lost(self, faulted: bool) -> None:
        present = self._present(faulted)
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
            if not (entry.kind == "folder" and self._is_our_folder(name) and excuses.empty_folders):
                raise Violation(f"undo left a stray {entry.kind}", name)
        for name, entry in self.original.items():
            for field, was, now in zip(entry._fields, entry, tree[name], strict=True):
                if was != now and not (field == "same_as" and excuses.hard_links):
                    what = "hard links" if field == "same_as" else field
                    raise Violation(f"undo did not restore the {what}", (name, was, now))


class CarryingOracle(Oracle):
    """A lesser version or a sidecar may go, and a sidecar may grow, but no tag is ever lost."""

    def precious(self) -> set[bytes]:
        contents = super().precious()
        return {data for data in contents if not (original_of(data) or is_whole_sidecar(data))}

    def _may_be_set_aside(self, name: str) -> bool:
        return name.endswith(".xmp") and any(other.endswith(".aside") for other in self.tree)

    def stands_for(self, first: bytes, now: bytes | None) -> bool:
        if now and is_whole_sidecar(first) and is_whole_sidecar(now):
            return tags_in(first) <= tags_in(now)
        return now == first

    def _nothing_is_lost(self, faulted: bool) -> None:
        present = self._present(faulted)
        tags = tags_in(b" ".join(present))
        contents = {entry.content for entry in self.original.values()}
        for name, entry in self.original.items():
            may_go = original_of(entry.content) in present or is_whole_sidecar(entry.content)
            if entry.kind == "file" and entry.content not in present and not may_go:
                raise Violation("a content is lost", name)
            if not tags_in(entry.content) <= tags:
                raise Violation("a tag is lost", name)
        for content in present - contents:
            if not is_whole_sidecar(content):
                raise Violation("a partial file has a real name", content)
