"""Groups of copies, each with its keeper. A content's key is its digest."""

from collections.abc import Iterable, Iterator

from axdup.match.contents import Row, by_digest, names_of
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Copy
from axdup.model.report import Group, Member
from axdup.model.space import freed_by_plain


def find_groups(rows: Iterable[Row], inventory: Inventory, chooser: Chooser) -> Iterator[Group]:
    """From rows sorted by digest."""
    for digest, size, files in by_digest(rows, inventory):
        if len(files) > 1:
            members = _members([names_of(row, inventory) for row in files], size, chooser)
            freed = sum(freed_by_plain(member) for member in members if not member.keep)
            yield Group("exact", digest, freed, members)


def _members(files: list[list[Copy]], size: int, chooser: Chooser) -> tuple[Member, ...]:
    """A file stays or goes with all its names, since one that is left frees nothing."""

    def library_of(name: Copy) -> str | None:
        return chooser.places.of(name.path).listed_by

    for names in files:
        if len(names) > 1:
            names.sort(key=chooser.rank)
    ranked = sorted([(chooser.rank(names[0]), names) for names in files])
    why_first = chooser.reason([rank for rank, _ in ranked])
    members = []
    kept: list[Copy] = []
    for _, names in ranked:
        first, *links = names
        why = chooser.why_it_stays(names, kept) if kept else why_first
        keep = why is not None
        if keep:
            kept.append(first)
        members.append(Member(first.path, size, keep, why, library=library_of(first)))
        for link in links:
            reason = "hard link" if keep else None
            members.append(
                Member(link.path, size, keep, reason, link_of=first.path, library=library_of(link))
            )
    return tuple(members)
