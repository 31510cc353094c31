"""The part of Shotwell's tables that axdup reads, filled as Shotwell 0.30 fills them."""

import sqlite3
from contextlib import closing
from pathlib import Path

_SHARED = """id INTEGER PRIMARY KEY, filename, filesize, exposure_time DEFAULT 0,
    event_id DEFAULT -1, flags DEFAULT 0, rating DEFAULT 0, title, comment, backlinks"""
_TABLES = f"""
PRAGMA synchronous = OFF;
CREATE TABLE PhotoTable ({_SHARED}, orientation DEFAULT 1, original_orientation DEFAULT 1,
    transformations, editable_id DEFAULT -1, develop_shotwell_id DEFAULT -1,
    develop_camera_id DEFAULT -1, develop_embedded_id DEFAULT -1);
CREATE TABLE VideoTable ({_SHARED});
CREATE TABLE BackingPhotoTable (id INTEGER PRIMARY KEY, filepath);
CREATE TABLE EventTable (id INTEGER PRIMARY KEY, name);
CREATE TABLE TagTable (id INTEGER PRIMARY KEY, name, photo_id_list);
CREATE TABLE FaceTable (id INTEGER PRIMARY KEY, name);
CREATE TABLE FaceLocationTable (face_id, photo_id);
"""


def shotwell(folder: Path, photos, videos=(), script="") -> Path:
    """The ids of each, for `script`, count from 1."""
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "photo.db")) as db:
        db.executescript(_TABLES)
        for table, paths in ("PhotoTable", photos), ("VideoTable", videos):
            rows = [(str(path),) for path in paths]
            db.executemany(f"INSERT INTO {table} (filename) VALUES (?)", rows)
        db.executescript(script)
    return folder / "photo.db"
