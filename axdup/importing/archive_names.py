"""Hand out the paths of an import's new files, none of which is taken.

Names that differ only in case count as one on every disk, since an archive gets copied to others.
"""

import errno
import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from axdup.catalogue.disk_landmarks import places_now
from axdup.fs.spelling import fitting_for, folded
from axdup.model.companions import families, has_photos, is_json, is_sidecar, json_owners
from axdup.model.families import Families, Names
from axdup.model.paths import composed, is_within, name_key
from axdup.model.shots import shots_of
from axdup.model.takeout_names import pair_key

_LONGEST_STEM = 160  # bytes. That leaves room in a name for a number and a sidecar's extensions


class _Folder:
    """What is in it, and what is planned to be."""

    def __init__(self, path: str) -> None:
        self.taken: set[str] = set()  # folded
        self.subfolders: dict[str, str] = {}  # by their folded names, and by their own
        self.numbers: dict[str, int] = {}  # the last that each name got, so as not to try them all
        self.a_photo: tuple[str, ...] = ()  # any one, if it has some
        self._by_shot: dict[str, set[str]] = defaultdict(set)
        self._by_pair: dict[tuple[bool, tuple[str, str]], set[str]] = defaultdict(set)
        for entry in _entries(path):
            if entry.is_dir(follow_symlinks=False):
                self.add_subfolder(entry.name)
            else:
                self.add(entry.name)

    def add(self, name: str) -> None:
        self.taken.add(folded(name))
        if not self.a_photo and has_photos([name]):
            self.a_photo = (name,)
        for key in _shot_keys(name):
            self._by_shot[key].add(name)
        self._by_pair[is_json(name), pair_key(name)].add(name)

    def add_subfolder(self, name: str) -> None:
        self.taken.add(folded(name))
        self.subfolders.setdefault(folded(name), name)
        self.subfolders[name] = name

    def near(self, names: Sequence[str]) -> set[str]:
        """Those that could be of one family with these."""
        keys = {key for name in names for key in _shot_keys(name)}
        found = {other for key in keys for other in self._by_shot.get(key, ())}
        # A Takeout's JSON may have only a part of its photo's name.
        return found.union(*(self._by_pair.get((not is_json(x), pair_key(x)), ()) for x in names))

    def has_room_for(self, names: Sequence[str]) -> bool:
        """Whether the names are free, and would make no stranger a companion."""
        if any(folded(name) in self.taken for name in names):
            return False
        strangers = self.near(names)
        found = families({*strangers, *names}) if strangers else {}
        return all(strangers.isdisjoint(found.get(name, ())) for name in names)


class ArchiveNames:
    def __init__(self, archive: str) -> None:
        self._archive = archive
        self._fit, self._places = fitting_for(archive), places_now()
        self._folders: dict[str, _Folder] = {}

    def key(self, name: str) -> str:
        """Equal for two names that the archive cannot hold side by side."""
        return folded(self._fit(name))

    def family_of(self, path: str) -> list[str]:
        """With the members that are planned. Empty if it has no companions."""

        def related_in(place: str) -> Names:
            if not is_within(place, self._archive):
                return Names()
            folder = self._folder(place)
            files = {*folder.near([os.path.basename(path)]), *folder.a_photo}
            return Names(tuple(files), tuple(set(folder.subfolders.values())))

        family = Families(related_in).of(path)
        return family if len(family) > 1 else []

    def take_family(self, way: Sequence[str], names: Sequence[str]) -> list[str]:
        """Their own names if those are free, and else one new stem for all."""
        path = self.take_way(self._archive, way)
        folder, names = self._folder(path), [self._fit(name) for name in names]
        chosen, lead = names, folded(names[0])
        while not folder.has_room_for(chosen) or len({*map(folded, chosen)}) < len(names):
            folder.numbers[lead] = folder.numbers.get(lead, 1) + 1
            chosen = _distinct(_numbered(names, folder.numbers[lead]))
        for name in chosen:
            folder.add(name)
        return [os.path.join(path, name) for name in chosen]

    def take(self, path: str) -> str | None:
        """This very path, as nearly as its file system spells it, if it is free."""
        folder, name = os.path.split(path)
        name = self._fit(name)
        if folded(name) in self._folder(folder).taken:
            return None
        self._folder(folder).add(name)
        return os.path.join(folder, name)

    def take_spare(self, photo: str, sidecar: str) -> str:
        paths = (self.take(_spare_sidecar(photo, sidecar, number)) for number in count(2))
        return next(filter(None, paths))

    def take_way(self, path: str, way: Sequence[str]) -> str:
        """The folder to which these subfolders lead from the path."""
        for wanted in map(self._fit, way):
            path = os.path.join(path, self._take_subfolder(path, wanted))
        return path

    def _begins_transient_place(self, folder: str) -> bool:
        """What was imported into a cache or a trash folder would be no backup."""
        above, here = map(self._places.of_folder, (os.path.dirname(folder), folder))
        return bool(here.why_transient and not above.why_transient)

    def _take_subfolder(self, path: str, wanted: str) -> str:
        """A file or a symlink may be in the way, and a symlink could lead out of the archive."""
        folder, name, number = self._folder(path), wanted, 1
        while True:
            if not self._begins_transient_place(os.path.join(path, name)):
                if found := folder.subfolders.get(name) or folder.subfolders.get(folded(name)):
                    return found
                if folded(name) not in folder.taken:
                    folder.add_subfolder(name)
                    return name
            number += 1
            name = f"{wanted} ({number})"

    def _folder(self, path: str) -> _Folder:
        if path not in self._folders:
            self._folders[path] = _Folder(path)
        return self._folders[path]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """A folder whose name is too long fails when it is made, and so costs only its own files."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENAMETOOLONG):
            return []
        raise


def _distinct(names: list[str]) -> list[str]:
    """Shortening a stem can make two names equal."""
    seen = set()
    for place, name in enumerate(names):
        if folded(name) in seen:
            stem, extension = os.path.splitext(name)
            spare = _spare_sidecar(names[0], name, place)
            names[place] = spare if is_sidecar(name) else f"{stem} ({place}){extension}"
        seen.add(folded(names[place]))
    return names


def _numbered(names: Sequence[str], number: int) -> list[str]:
    """As in "IMG_1 (2).JPG" and "IMG_1 (2).JPG.xmp". The first name is the photo's.

    The rules in `shots` take such a number, and no other mark, for another shot of the same name.
    """
    stems = [os.path.splitext(name)[0] for name in names if not is_sidecar(name)]
    stems.sort(key=len, reverse=True)
    renamed = [_with_number(name, stems, number) for name in names]
    family = families(renamed).get(renamed[0], ())
    for place, name in enumerate(renamed[1:], 1):
        if is_sidecar(name) and name not in family:
            owners = json_owners(names[place], names) if is_json(name) else []
            photo = renamed[names.index(owners[0]) if owners else 0]
            renamed[place] = _spare_sidecar(photo, name, place)
    return renamed


def _spare_sidecar(photo: str, sidecar: str, number: int) -> str:
    """A name that makes it the photo's companion, but that no photo program writes to."""
    return f"{photo}.{number}{os.path.splitext(sidecar)[1]}"


def _shot_keys(name: str) -> set[str]:
    """Names that could be of one family share a key."""
    stems = [os.path.splitext(name)[0]]
    if is_sidecar(name):
        stems += [name[:place] for place, character in enumerate(name) if character == "."]
    return set(shots_of(stems))


def _with_number(name: str, stems: Sequence[str], number: int) -> str:
    stem = os.path.splitext(name)[0]
    if is_sidecar(name):
        own = (other for other in stems if name_key(name).startswith(name_key(f"{other}.")))
        if photo := next(own, None):
            if not name.lower().startswith(photo.lower()):  # its accents are written another way
                name = photo + composed(name)[len(composed(photo)) :]
            stem = name[: len(photo)]
    return f"{_shortened(stem)} ({number}){name[len(stem) :]}"


def _shortened(stem: str) -> str:
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem
