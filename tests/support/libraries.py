"""Small libraries for tests. Each further program has a file of its own beside this one."""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from axdup.libraries.lookup import Libraries
from axdup.model.libraries import Item

_LIGHTROOM = {
    "AgLibraryRootFolder": "absolutePath, relativePathFromCatalog",
    "AgLibraryFolder": "rootFolder, pathFromRoot",
    "AgLibraryFile": "folder, baseName, extension, sidecarExtensions, importHash",
    "Adobe_images": "rootFile, captureTime, originalCaptureTime, rating, colorLabels, pick,"
    " masterImage",
    "AgLibraryKeyword": "name, parent",
    "AgLibraryCollection": "name, parent, creationId, systemOnly",
    "AgLibraryKeywordFace": "face, tag, userPick, userReject",
    "AgLibraryKeywordImage": "image, tag",
    "AgLibraryCollectionImage": "image, collection",
    "AgLibraryFace": "image, imageOrientation, tl_x, tl_y, br_x, br_y",
    "AgLibraryIPTC": "image, caption",
    "AgHarvestedExifMetadata": "image, gpsLatitude, gpsLongitude",
    "Adobe_AdditionalMetadata": "image, xmp",
    "Adobe_imageDevelopSettings": "image, hasDevelopAdjustmentsEx, croppedWidth, text",
}


def items_of(catalogue: Path, tmp_path: Path) -> list[Item]:
    """As axdup finds them, in order of their paths. The library must be readable."""
    (workdir := tmp_path / "workdir").mkdir(exist_ok=True)
    with Libraries(str(workdir), named=[str(catalogue)]) as libraries:
        (library,) = (one for one in libraries.all if one.found == "named")
        assert not library.problem, library.problem
        return sorted(libraries.items(library), key=lambda item: item.original)


def lightroom(
    catalogue: Path,
    root: Path | str,
    photos: Iterable[str] | Mapping[str, dict[str, Any]],
    relative: str | None = None,
) -> Path:
    """`photos` are paths within the root, each perhaps with the arguments of `Lightroom.add`."""
    with closing(Lightroom(catalogue, root, relative)) as builder:
        for path in photos:
            builder.add(path, **(photos[path] if isinstance(photos, Mapping) else {}))
    return catalogue


def change(catalogue: Path, script: str) -> None:
    with closing(sqlite3.connect(catalogue)) as db:
        db.executescript(script)


class Lightroom:
    """The part of Lightroom Classic's tables that axdup reads."""

    def __init__(self, catalogue: Path, root: Path | str, relative: str | None = None) -> None:
        catalogue.parent.mkdir(parents=True, exist_ok=True)
        catalogue.unlink(missing_ok=True)
        self.db = sqlite3.connect(catalogue)
        self.db.executescript("PRAGMA synchronous = OFF; BEGIN")
        for table, columns in _LIGHTROOM.items():
            self.db.execute(f"CREATE TABLE {table} (id_local INTEGER PRIMARY KEY, {columns})")
            if columns.startswith("image,"):
                self.db.execute(f"CREATE INDEX {table}_image ON {table} (image)")
        self._known: dict[tuple[object, ...], int] = {}
        self._root = self.row("AgLibraryRootFolder", f"{root}/", relative)
        self._top_keyword = self.row("AgLibraryKeyword", None, None)

    def close(self) -> None:
        self.db.commit()
        self.db.close()

    def row(self, table: str, *values: object) -> int:
        query = f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})"
        return self.db.execute(query, values).lastrowid or 0

    def _once(self, table: str, *values: object) -> int:
        if (table, *values) not in self._known:
            self._known[table, *values] = self.row(table, *values)
        return self._known[table, *values]

    def _keyword(self, levels: str) -> int:
        keyword = self._top_keyword
        for name in levels.split("|"):
            keyword = self._once("AgLibraryKeyword", name, keyword)
        return keyword

    def _album(self, levels: str) -> int:
        *sets, name = levels.split("|")
        parent = None
        for above in sets:
            parent = self._once(
                "AgLibraryCollection", above, parent, "com.adobe.ag.library.group", 0
            )
        return self._once("AgLibraryCollection", name, parent, "com.adobe.ag.library.collection", 0)

    def add(
        self,
        path: str,
        *,
        size: int = 0,
        sidecars: str = "",
        taken: str | None = None,
        first_taken: str | None = None,
        rating: float | None = None,
        label: str = "",
        pick: float = 0,
        title: str = "",
        caption: str | None = None,
        place: tuple[float, float] | tuple[None, None] = (None, None),
        keywords: Iterable[str] = (),
        albums: Iterable[str] = (),
        people: Iterable[str] = (),
        edited: bool = False,
        master: int | None = None,
        more_xmp: str = "",
        settings: str = "",
    ) -> int:
        """Returns the image's id."""
        above, slash, name = path.rpartition("/")
        folder = self._once("AgLibraryFolder", self._root, above + slash)
        stem, _, extension = name.rpartition(".")
        file = self._once("AgLibraryFile", folder, stem, extension, sidecars, f"1:{name}:{size}")
        image = self.row("Adobe_images", file, taken, first_taken, rating, label, pick, master)
        xmp = f'<rdf:Alt>\n <rdf:li xml:lang="x-default">{escape(title)}</rdf:li></rdf:Alt>'
        packet = (more_xmp + (f"<dc:title>\n {xmp}</dc:title>" if title else "")).encode()
        self.row("Adobe_AdditionalMetadata", image, len(packet).to_bytes(4) + zlib.compress(packet))
        self.row("AgLibraryIPTC", image, caption)
        self.row("AgHarvestedExifMetadata", image, *place)
        self.row("Adobe_imageDevelopSettings", image, 1 if edited else -1, "uncropped", settings)
        for keyword in keywords:
            self.row("AgLibraryKeywordImage", image, self._keyword(keyword))
        for album in albums:
            self.row("AgLibraryCollectionImage", image, self._album(album))
        for person in people:
            face = self.row("AgLibraryFace", image, "AB", 0.25, 0.25, 0.75, 0.5)
            self.row("AgLibraryKeywordFace", face, self._keyword(person), 1, 0)
        return image
