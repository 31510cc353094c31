"""The part of digiKam's tables that axdup reads, filled as digiKam 7.9 fills them."""

import sqlite3
from contextlib import closing
from pathlib import Path

MODIFIED = "2021-03-04T05:06:07.000"
_TABLES = """
PRAGMA synchronous = OFF;
CREATE TABLE AlbumRoots (id INTEGER PRIMARY KEY, identifier, specificPath);
CREATE TABLE Albums (id INTEGER PRIMARY KEY, albumRoot, relativePath);
CREATE TABLE Images (id INTEGER PRIMARY KEY, album, name, status, modificationDate, fileSize);
CREATE TABLE ImageInformation
    (imageid, rating, creationDate, digitizationDate, orientation, width, height);
CREATE TABLE ImagePositions (imageid, latitudeNumber, longitudeNumber, altitude);
CREATE TABLE ImageComments (imageid, type, language, comment);
CREATE TABLE Tags (id INTEGER PRIMARY KEY, pid, name);
CREATE TABLE TagProperties (tagid, property);
CREATE TABLE ImageTags (imageid, tagid);
CREATE TABLE ImageTagProperties (imageid, tagid, property, value);
INSERT INTO Tags VALUES (1, 0, '_Digikam_Internal_Tags_'), (2, 1, 'Current Version'),
    (4, 0, 'People'), (5, 4, 'Unknown'), (6, 0, 'Places'), (7, 6, 'Sweden'),
    (8, 1, 'Color Label None'), (12, 1, 'Color Label Green'), (19, 1, 'Pick Label Rejected'),
    (21, 1, 'Pick Label Accepted'), (22, 4, 'Bride'), (23, 4, 'Groom');
INSERT INTO TagProperties VALUES
    (5, 'person'), (5, 'unknownPerson'), (22, 'person'), (23, 'person');
"""


def digikam(folder: Path, identifier: str, photos, inner="/", script="") -> Path:
    """`photos` are paths within the collection. Their ids, for `script`, count from 1."""
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "digikam4.db")) as db:
        db.executescript(_TABLES)
        db.execute("INSERT INTO AlbumRoots VALUES (1, ?, ?)", (identifier, inner))
        for number, path in enumerate(photos, 1):
            album, _, name = path.rpartition("/")
            db.execute("INSERT INTO Albums VALUES (?, 1, ?)", (number, f"/{album}"))
            row = number, number, name, MODIFIED
            db.execute("INSERT INTO Images VALUES (?, ?, ?, 1, ?, NULL)", row)
        db.executescript(script)
    return folder / "digikam4.db"
