"""Apple Photos, from macOS 10.15 on."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from axdup.libraries.reader import Reader
from axdup.libraries.tables import RowsById, SqlRow, Tables, with_levels
from axdup.media.metadata import values
from axdup.model.assets import Face, Moment, Tags
from axdup.model.companions import is_sidecar
from axdup.model.filetypes import is_raw
from axdup.model.libraries import Item

_MORE = "ZADDITIONALASSETATTRIBUTES"
_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)
_NOWHERE = -180
_NO_TAGS = Tags()
_VIDEO, _LIVE_PHOTO = 1, 2  # a ZKIND and a ZKINDSUBTYPE
_ALBUMS = 2, 4000  # the ZKIND of an album, and of a folder of albums
_UNEDITED, _EDITED = 0, 2  # each a ZVERSION
_MAIN, _RAW, _CLIP = 1, 17, 18  # each a ZDATASTORESUBTYPE
# By ZSAVEDASSETTYPE, where it keeps what was shared in an album, by a link and in Messages.
_SHARED = {
    4: ("scopes/cloudsharing/data", "resources/cloudsharing/data"),
    8: ("scopes/momentshared/originals",),
    12: ("scopes/syndication/originals",),
}


class _Asset(NamedTuple):
    id: int
    uuid: str
    folder: str  # within originals/, or absolute if the file was not copied into the library
    file: str
    kind: int | None
    subkind: int | None
    saved_as: int | None
    has_edits: int | None
    is_favourite: int | None
    is_in_bin: int | None
    is_hidden: int | None
    created: float | None
    latitude: float | None
    longitude: float | None
    name: str | None
    size: int | None
    title: str | None
    zone: int | None
    camera_time: str | None


class _Resource(NamedTuple):
    """One of an asset's files."""

    version: int | None
    role: int | None
    here: int | None
    in_cloud: int | None
    bookmark: int | None
    disk: int | None


def _read(copy: str, catalogue: str, *, with_tags: bool = True) -> Iterator[Item]:
    with Tables(copy) as tables:
        assets, notes = _assets(tables), _Notes(tables)
        files = _Files(tables, os.path.dirname(catalogue))
        for asset in map(_Asset._make, assets):
            if not (item := files.of(asset)):
                continue
            tags = notes.tags(asset) if with_tags else _NO_TAGS
            yield item._replace(
                name=_real_name(asset, item.original),
                size=0 if asset.saved_as in _SHARED else asset.size or 0,
                tags=tags,
                first_taken=_before_change(tags.taken, asset.camera_time),
                is_favourite=bool(asset.is_favourite),
                albums=notes.albums(asset),
                has_edits=bool(asset.has_edits),
                is_in_bin=bool(asset.is_in_bin),
                is_hidden=bool(asset.is_hidden),
            )


def _assets(tables: Tables) -> Iterable[SqlRow]:
    table = tables.first("ZASSET", "ZGENERICASSET")
    # Without the state of the bin, deleted photos would come back.
    tables.need(table, "Z_PK", "ZUUID", "ZDIRECTORY", "ZFILENAME", "ZTRASHEDSTATE")
    tables.need(_MORE, "Z_PK", "ZASSET", "ZORIGINALFILENAME")
    own = (
        *("Z_PK", "ZUUID", "ZDIRECTORY", "ZFILENAME", "ZKIND", "ZKINDSUBTYPE", "ZSAVEDASSETTYPE"),
        "ZADJUSTMENTSSTATE ZHASADJUSTMENTS",
        *("ZFAVORITE", "ZTRASHEDSTATE", "ZHIDDEN", "ZDATECREATED", "ZLATITUDE", "ZLONGITUDE"),
    )
    more = (
        *("ZORIGINALFILENAME", "ZORIGINALFILESIZE", "ZTITLE"),
        *("ZTIMEZONEOFFSET", "ZEXIFTIMESTAMPSTRING"),
    )
    columns = [tables.column(table, *names.split()) for names in own]
    columns += [tables.column(_MORE, name) for name in more]
    return tables.db.execute(
        f"SELECT {', '.join(columns)} FROM {table}"
        f" LEFT JOIN {_MORE} ON {_MORE}.ZASSET = {table}.Z_PK ORDER BY 1"
    )


def _real_name(asset: _Asset, original: str) -> str:
    """A pair may have the name of its RAW file, although the JPEG comes first."""
    name = values.text(asset.name).rpartition("/")[2]
    stem, extension = os.path.splitext(name)
    if not stem.strip("."):
        return ""
    fits = extension and is_raw(name) == is_raw(original)
    return name if fits else stem + os.path.splitext(original)[1]


def _taken(asset: _Asset) -> Moment | None:
    if asset.created is None:
        return None
    try:
        time = _EPOCH + timedelta(seconds=round(asset.created, 3))
        if asset.zone is None:
            return Moment(time, is_local=False)
        return Moment(time.astimezone(timezone(timedelta(seconds=asset.zone))))
    except (OverflowError, ValueError):  # Photos takes any year from a broken file
        return None


def _before_change(taken: Moment | None, camera_time: str | None) -> Moment | None:
    if not (taken and taken.is_local and (first := values.moment(values.text(camera_time)))):
        return None
    gap = taken.time.replace(tzinfo=None) - first.time.replace(tzinfo=None)
    return first if abs(gap) >= timedelta(seconds=1) else None


class _Files:
    """The catalogue tells which files there should be, and only the bundle their extensions."""

    def __init__(self, tables: Tables, database: str) -> None:
        self._database = database
        columns = (
            *("ZASSET", "ZVERSION", "ZDATASTORESUBTYPE"),
            *("ZLOCALAVAILABILITY", "ZREMOTEAVAILABILITY"),
            *("ZFILESYSTEMBOOKMARK", "ZFILESYSTEMVOLUME"),
        )
        # What it has not sent yet will follow, so one file there is enough.
        sent = tables.select("ZINTERNALRESOURCE", "Z_PK", "ZREMOTEAVAILABILITY")
        self._cloud = "iCloud" if 1 in {is_there for _, is_there in sent} else ""
        self._resources = RowsById(tables.select("ZINTERNALRESOURCE", *columns))
        self._disks: dict[int | None, str] = dict(
            tables.select("ZFILESYSTEMVOLUME", "Z_PK", "ZNAME")
        )
        self._bookmarks: dict[int | None, str] = dict(
            tables.select("ZFILESYSTEMBOOKMARK", "Z_PK", "ZPATHRELATIVETOVOLUME")
        )
        self._endings = functools.cache(self._find_endings)

    def of(self, asset: _Asset) -> Item | None:
        """Ask in order of their ids."""
        resources = [_Resource(*row) for row in self._resources.take(asset.id)]
        unedited = {one.role: one for one in resources if one.version == _UNEDITED}
        if asset.saved_as in _SHARED and not self._has(f"../originals/{asset.folder}/{asset.file}"):
            return self._shared(asset)
        if not asset.file:  # it is then missing, under its real name
            asset = asset._replace(file=asset.uuid)
        folder = asset.folder or asset.uuid[0]
        if folder.startswith("/"):
            partners = [self._referenced(folder, unedited.get(role)) for role in (_RAW, _CLIP)]
        else:
            folder = f"../originals/{folder}"
            partners = self._stored(folder, asset, has_raw=_RAW in unedited)
        main = unedited.get(_MAIN)
        # Some edits, such as slow motion, are only applied as it plays.
        is_rendered = asset.has_edits and any(one.version == _EDITED for one in resources)
        usual = "2_0_a.mov" if asset.kind == _VIDEO else "1_201_a.jpeg"
        edited_clip = self._render(asset, "2_100_a.mov")
        return Item(
            original=f"{folder}/{asset.file}",
            partners=tuple(filter(None, (*partners, edited_clip))),
            edited=self._render(asset, usual)
            or (_render_path(asset, usual) if is_rendered else ""),
            is_in_cloud=bool(main and main.here != 1 and main.in_cloud == 1),
            synced_by="" if folder.startswith("/") else self._cloud,
        )

    def _shared(self, asset: _Asset) -> Item | None:
        """These are only a cache, so one that was never fetched is not missing."""
        for store in _SHARED[asset.saved_as or 0]:
            for folder in f"../{store}/{asset.folder}", f"../{store}/{asset.uuid[0]}":
                clips = (f"{asset.uuid}{ending}" for ending in (".medium.MP4", ".MOV", "_3.mov"))
                names = [asset.file, *clips] if asset.kind != _VIDEO else [*clips, asset.file]
                paths = (f"{folder}/{name}" for name in dict.fromkeys(names))
                if found := list(filter(self._has, paths)):
                    return Item(found[0], tuple(found[1:]), synced_by="iCloud")
        return None

    def _referenced(self, folder: str, resource: _Resource | None) -> str:
        if not resource or not (path := self._bookmarks.get(resource.bookmark)):
            return ""
        # The disk that the Mac starts from is not under /Volumes.
        if folder.endswith(f"/{os.path.dirname(path)}"):
            return f"{folder}/{os.path.basename(path)}"
        return f"/Volumes/{self._disks.get(resource.disk, '')}/{path}"

    def _stored(self, folder: str, asset: _Asset, has_raw: bool) -> list[str]:
        stem = os.path.splitext(asset.file)[0]
        endings = self._endings(folder).get(stem, ())
        if asset.subkind == _LIVE_PHOTO and not any(x.startswith("3.") for x in endings):
            endings = *endings, "3.mov"
        if has_raw and not any(x.startswith("4.") for x in endings):
            endings = *endings, "4.raw"
        return [f"{folder}/{stem}_{ending}" for ending in sorted(endings)]

    def _render(self, asset: _Asset, usual: str) -> str:
        """The edited file that ends so, but with any extension, if it is there."""
        if asset.has_edits:
            folder = os.path.dirname(_render_path(asset, usual))
            for ending in self._endings(folder).get(asset.uuid, ()):
                if ending.partition(".")[0] == usual.partition(".")[0]:
                    return _render_path(asset, ending)
        return ""

    def _has(self, path: str) -> bool:
        return os.path.isfile(os.path.join(self._database, path))

    def _find_endings(self, folder: str) -> dict[str, tuple[str, ...]]:
        """For each UUID, what follows it and an underscore in the names of photos and videos."""
        try:
            names = sorted(os.listdir(os.path.join(self._database, folder)))
        except FileNotFoundError:
            return {}
        found: dict[str, tuple[str, ...]] = {}
        for name in names:
            uuid, _, ending = name.partition("_")
            if ending and not is_sidecar(name):
                found[uuid] = *found.get(uuid, ()), ending
        return found


def _render_path(asset: _Asset, ending: str) -> str:
    return f"../resources/renders/{asset.uuid[0]}/{asset.uuid}_{ending}"


class _Notes:
    """What the other tables say of each asset. Ask in order of their ids."""

    def __init__(self, tables: Tables) -> None:
        self._keyword_names: dict[int, str] = dict(tables.select("ZKEYWORD", "Z_PK", "ZTITLE"))
        people = tables.select("ZPERSON", "Z_PK", "ZFULLNAME", "ZDISPLAYNAME")
        self._people = {person: full or short for person, full, short in people if full or short}
        self._album_names = _album_names(tables)
        self._albums = RowsById(_links(tables, r"Z_\d+ASSETS", r"Z_\d+ASSETS", r"Z_\d+ALBUMS"))
        self._faces = RowsById(
            _links(tables, "ZDETECTEDFACE", "ZASSET(FORFACE)?", "ZPERSON(FORFACE)?")
        )
        keywords = r"Z_\d+KEYWORDS"
        self._keywords = RowsById(_links(tables, keywords, r"Z_\d+ASSETATTRIBUTES", keywords))
        self._captions = RowsById(
            _links(tables, "ZASSETDESCRIPTION", "ZASSETATTRIBUTES", "ZLONGDESCRIPTION")
        )

    def tags(self, asset: _Asset) -> Tags:
        is_placed = asset.latitude != _NOWHERE
        keywords = (self._keyword_names.get(one) for (one,) in self._keywords.take(asset.id))
        people = (self._people.get(one) for (one,) in self._faces.take(asset.id))
        captions = (values.text(one) for (one,) in self._captions.take(asset.id))
        return Tags(
            taken=_taken(asset),
            place=values.place(asset.latitude, asset.longitude, None) if is_placed else None,
            keywords=values.keywords(map(values.text, keywords)),
            title=values.text(asset.title),
            caption=next(filter(None, captions), ""),
            faces=tuple(map(Face, values.keywords(map(values.text, people)))),
        )

    def albums(self, asset: _Asset) -> tuple[str, ...]:
        return values.keywords(self._album_names.get(x, "") for (x,) in self._albums.take(asset.id))


def _links(tables: Tables, table: str, owner: str, value: str) -> Iterable[SqlRow]:
    """An asset's id with each of its values. All three are patterns, since each macOS renumbers."""
    for name in tables.matching(table):
        owners, found = (
            [column for column in tables.columns(name) if re.fullmatch(pattern, column)]
            for pattern in (owner, value)
        )
        if not (owners and found):
            continue
        if not owners[0].endswith("ATTRIBUTES"):
            return tables.select(name, owners[0], found[0])
        return tables.db.execute(
            f"SELECT {_MORE}.ZASSET, link.{found[0]} FROM {name} AS link"
            f" JOIN {_MORE} ON {_MORE}.Z_PK = link.{owners[0]} ORDER BY 1"
        )
    return ()


def _album_names(tables: Tables) -> dict[int, str]:
    """Those that a person made, each after the folders that it lies in."""
    columns = "Z_PK", "ZTITLE", "ZPARENTFOLDER", "ZKIND", "ZTRASHEDSTATE"
    rows = tables.select("ZGENERICALBUM", *columns)
    return with_levels(tuple(row) for *row, kind, in_bin in rows if kind in _ALBUMS and not in_bin)


READER = Reader(
    program="Apple Photos",
    catalogues=("database/Photos.sqlite",),
    read=_read,
    skim=functools.partial(_read, with_tags=False),
    usual=("Pictures/*.photoslibrary",),
    left_behind="the steps of each edit, where in a picture each face is, smart albums, memories"
    " and projects",
)
