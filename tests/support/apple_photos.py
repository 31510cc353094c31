"""A small Apple Photos library, with the part of its tables that axdup reads."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from axdup.model.libraries import Item

_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)
# The table of assets, the column for edits, the numbers of albums, assets and keywords, and the
# ending of a face's columns.
MACOS = {
    "10.15": ("ZGENERICASSET", "ZHASADJUSTMENTS", 26, 34, 37, ""),
    "13": ("ZASSET", "ZHASADJUSTMENTS", 28, 3, 40, ""),
    "15": ("ZASSET", "ZADJUSTMENTSSTATE", 30, 3, 47, "FORFACE"),
}


class ApplePhotos:
    """Use it in a `with` block: `photos.add("IMG_1.JPG", content, albums=["Trips|Rome"])`."""

    def __init__(self, bundle: Path, macos: str = "13") -> None:
        self.bundle, self.catalogue = bundle, bundle / "database/Photos.sqlite"
        self.catalogue.parent.mkdir(parents=True)
        self._assets, edits, album, asset, keyword, face = MACOS[macos]
        self._in_album, self._count = f"Z_{album}ASSETS", 0
        tables = {
            self._assets: "ZUUID, ZDIRECTORY, ZFILENAME, ZKIND, ZKINDSUBTYPE, ZSAVEDASSETTYPE,"
            f" {edits}, ZFAVORITE, ZTRASHEDSTATE, ZHIDDEN, ZDATECREATED, ZLATITUDE, ZLONGITUDE",
            "ZADDITIONALASSETATTRIBUTES": "ZASSET INTEGER UNIQUE, ZORIGINALFILENAME,"
            " ZORIGINALFILESIZE, ZTITLE, ZTIMEZONEOFFSET, ZEXIFTIMESTAMPSTRING",
            "ZINTERNALRESOURCE": "ZASSET, ZVERSION, ZDATASTORESUBTYPE, ZLOCALAVAILABILITY,"
            " ZREMOTEAVAILABILITY, ZFILESYSTEMBOOKMARK, ZFILESYSTEMVOLUME",
            "ZFILESYSTEMBOOKMARK": "ZPATHRELATIVETOVOLUME",
            "ZFILESYSTEMVOLUME": "ZNAME",
            "ZASSETDESCRIPTION": "ZASSETATTRIBUTES, ZLONGDESCRIPTION",
            "ZKEYWORD": "ZTITLE",
            "ZPERSON": "ZFULLNAME, ZDISPLAYNAME",
            "ZDETECTEDFACE": f"ZASSET{face}, ZPERSON{face}",
            "ZGENERICALBUM": "ZKIND, ZTITLE, ZPARENTFOLDER, ZTRASHEDSTATE",
            self._in_album: f"Z_{album}ALBUMS, Z_{asset}ASSETS, Z_FOK_{asset}ASSETS",
            "Z_1KEYWORDS": f"Z_1ASSETATTRIBUTES, Z_{keyword}KEYWORDS",
        }
        self.db = sqlite3.connect(self.catalogue)
        self.db.executescript("PRAGMA synchronous = OFF; BEGIN")
        for table, columns in tables.items():
            self.db.execute(f"CREATE TABLE {table} (Z_PK INTEGER PRIMARY KEY, {columns})")
        self._root = self.insert("ZGENERICALBUM", 3999, None, None, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self.db):
            self.db.commit()

    def insert(self, table: str, *row: Any, key: int | None = None) -> Any:
        query = f"INSERT INTO {table} VALUES (?{', ?' * len(row)})"
        return self.db.execute(query, (key, *row)).lastrowid

    def add(
        self,
        name: str,
        content: bytes | Path | None = b"original",
        *,
        clip: bytes | None = None,
        raw: bytes | None = None,
        edited: bytes | None = None,
        taken: str = "2020-07-18T12:00:20-07:00",
        camera_time: str | None = None,
        place: tuple[float, float] = (-180, -180),
        title: str | None = None,
        caption: str | None = None,
        keywords: Any = (),
        people: Any = (),
        albums: Any = (),
        favourite: bool = False,
        in_bin: bool = False,
        hidden: bool = False,
    ) -> Item:
        """A path as `content` is a referenced file, and None one in iCloud. Gives the paths."""
        self._count += 1
        uuid = f"{self._count % 16:X}{self._count:07X}-0000-4000-8000-000000000000"
        extension = Path(name).suffix.lower().replace(".jpg", ".jpeg")
        is_video, is_referenced = extension in (".mov", ".mp4"), isinstance(content, Path)
        start = f"originals/{uuid[0]}/{uuid}"
        original = content if is_referenced else Path(self._write(start + extension, content))
        time = datetime.fromisoformat(taken)
        asset = self.insert(
            self._assets,
            *(uuid, str(original.parent) if is_referenced else uuid[0], original.name),
            *(is_video, 2 if clip else 0, 10 if is_referenced else 3, bool(edited)),
            *(favourite, in_bin, hidden, (time - _EPOCH).total_seconds(), *place),
        )
        size = original.stat().st_size if original.exists() else 0
        zone = time.utcoffset().total_seconds()
        more = 10**6 - asset  # the two tables do not count alike
        about = asset, name, size, title, zone, camera_time
        self.insert("ZADDITIONALASSETATTRIBUTES", *about, key=more)
        self.insert("ZASSETDESCRIPTION", more, caption)
        for keyword in keywords:
            self.insert("Z_1KEYWORDS", more, self.insert("ZKEYWORD", keyword))
        for person in people:
            self.insert("ZDETECTEDFACE", asset, self.insert("ZPERSON", person, None))
        for album in albums:
            self.insert(self._in_album, self._album(album), asset, 2048)

        in_cloud = content is None
        for version, role, has in (0, 1, True), (0, 17, raw), (0, 18, clip), (2, 2, edited):
            if has:
                where = (-1, 1) if in_cloud else (1, 0)
                self.insert("ZINTERNALRESOURCE", asset, version, role, *where, None, None)
        endings = {"_3.mov": clip, "_4.cr2": raw}
        partners = tuple(self._write(start + end, data) for end, data in endings.items() if data)
        ending = "2_0_a.mov" if is_video else "1_201_a.jpeg"
        render = f"resources/renders/{uuid[0]}/{uuid}_{ending}"
        return Item(str(original), partners, self._write(render, edited) if edited else "")

    def _write(self, name: str, content: bytes | None) -> str:
        if content is not None:
            (self.bundle / name).parent.mkdir(parents=True, exist_ok=True)
            (self.bundle / name).write_bytes(content)
        return str(self.bundle / name)

    def _album(self, path: str) -> int:
        *folders, title = path.split("|")
        parent = self._root
        for folder in folders:
            parent = self.insert("ZGENERICALBUM", 4000, folder, parent, 0)
        return self.insert("ZGENERICALBUM", 2, title, parent, 0)
