"""A photo manager's library, and the one record of what it says about a photo or a video."""

from typing import Literal, NamedTuple, TypeAlias

from axdup.display import quote
from axdup.model.assets import Moment, Tags
from axdup.model.landmarks import Landmark

# As seen from the roots. One that is only "known" was read by an earlier command.
Found: TypeAlias = Literal["named", "inside", "above", "usual", "known"]


class Item(NamedTuple):
    """A reader gives each path as its program wrote it, or relative to the catalogue's folder.

    `Libraries` gives those that the files have on this computer.
    """

    original: str
    partners: tuple[str, ...] = ()  # the rest of the shot: a RAW file, a JPEG, a Live Photo's clip
    edited: str = ""  # the picture with its edits, if the program keeps that as a file
    name: str = ""  # of the original, if the program stores it under another
    size: int = 0  # of the original when the program last looked, if it says
    tags: Tags = Tags()  # people are faces; a favourite and a pick are not in the rating
    first_taken: Moment | None = None  # the date that it had, if known to have been changed by hand
    is_favourite: bool = False
    pick: int = 0  # 1 for picked, and -1 for rejected
    albums: tuple[str, ...] = ()  # "|" parts an album from the folders that it lies in
    has_edits: bool = False
    is_virtual_copy: bool = False  # another item has the same original
    is_in_bin: bool = False
    is_hidden: bool = False
    is_in_cloud: bool = False  # the program says that the original is only there
    synced_by: str = ""  # the cloud, if the program may give up its file here for the one there
    may_be_gone: bool = False  # the program still lists what was deleted, so that is not lost
    absent: tuple[str, ...] = ()  # those of its files that `Libraries` did not find

    @property
    def files(self) -> tuple[str, ...]:
        return self.original, *self.partners, *([self.edited] if self.edited else [])

    @property
    def real_name(self) -> str:
        return self.name or self.original.rpartition("/")[2]

    @property
    def stars(self) -> int:
        return 5 if self.is_favourite else max(self.tags.rating or 0, 0)


class Library(NamedTuple):
    program: str
    path: str  # of its catalogue
    folder: str  # that holds the catalogue, or the whole bundle
    found: Found
    landmark: Landmark  # which protects the catalogue's folder until the library is read
    own: tuple[str, ...] = ()  # the program's files and folders beside it, such as previews
    left_behind: str = ""  # in words, what it may have that no item tells
    problem: str = ""  # why it could not be read. It then lists what it did when it last could

    @property
    def warning(self) -> str:
        if not self.problem:
            return ""
        return (
            f"Cannot read the {self.program} library {quote(self.path)}: {self.problem}."
            f" Nothing in {quote(self.folder)} is removed."
        )


class LibraryEntry(NamedTuple):
    library: Library
    item: Item
