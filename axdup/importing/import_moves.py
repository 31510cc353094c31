"""Which files `import --move` takes out of the sources."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from axdup.catalogue.disk_companions import attributes_of
from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.symlinks import symlinks_under, targets_of
from axdup.change.journal import Journal
from axdup.change.symlink_pins import pinned_by_cleans, symlink_pins
from axdup.importing.import_plan import MERGED, ImportPlan, Move
from axdup.importing.import_planner import families_of
from axdup.model.attributes import lacking
from axdup.model.landmarks import ReadLibraries
from axdup.model.paths import nearest
from axdup.model.report import Skipped
from axdup.model.source_files import SOUND_COPY, SourceFile


def add_moves(
    plan: ImportPlan,
    folders: Sequence[str],
    packs: Sequence[str],
    journals: Iterable[Journal],
    libraries: ReadLibraries | None,
) -> None:
    """A family goes as one, and only if the archive has each member's bytes, names and tags.

    An XMP sidecar needs no exact copy where the archive's says all that it says.
    """
    keepers = {item.source: item.to for item in plan.new_files if not item.xmp}
    keepers |= {item.source: item.at for item in plan.present if not item.is_version}
    versions = {item.source for item in plan.present if item.is_version}
    damaged = {item.source for item in plan.present if item.kind == SOUND_COPY}
    origins = {item.to: item.source.path for item in plan.new_files if not item.source.packed}
    merged = {item.source for item in plan.present if item.kind == MERGED}
    merged |= {file for file, keeper in keepers.items() if keeper in plan.tellers}
    unread = [SourceFile(item.path, "", 0, 0) for item in plan.skipped]
    pins = pinned_by_cleans(journals) | symlink_pins(targets_of(symlinks_under(folders), folders))
    places = places_now(libraries=libraries)

    def why_it_stays(file: SourceFile) -> str | None:
        if file in damaged:
            return "damaged, and the archive has its sound copy instead"
        if file in plan.deleted:
            return "deleted or edited in the archive"
        if file in versions:
            return "in the archive only as another version"
        if file not in keepers:
            return "not in the archive"
        if file in plan.not_carried:
            return "in the archive without its names or tags"
        with suppress(OSError):  # the move asks again, and says why it fails
            theirs = origins.get(keepers[file], keepers[file])
            if (ours := attributes_of(file.path)) and (
                tags := lacking(ours, attributes_of(theirs))
            ):
                return f"in the archive without its tags, in {tags}"
        return places.of(file.path).why_fixed_in_full or pins.get(file.path)

    on_disk = [file for file in (*keepers, *versions, *plan.deleted, *unread) if not file.packed]
    for members in families_of(sorted(on_disk, key=lambda file: file.path)):
        reasons = {file: why for file in members if (why := why_it_stays(file))}
        if not reasons:
            # The parts of an unpacked Takeout may be several sources.
            roots = {file: nearest(file.path, folders) or "" for file in members}
            plan.moves.append(tuple(Move(x, keepers[x], roots[x], x in merged) for x in members))
            continue
        for file in members:
            why = f"it is {reasons[file]}" if file in reasons else "a file that goes with it stays"
            if file in keepers or file in versions:
                plan.left.append(Skipped(file.path, f"It is not moved, since {why}"))
    plan.left += [Skipped(pack, "It is not moved, since it is a zip or tar file") for pack in packs]
    plan.left.sort()
