"""Twenty years of photos on a laptop, two old disks, a phone and a Takeout.

`python -m tests.support.messy_tree FOLDER [SEED]` writes them, to try an import on.
"""

import io
import json
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import ExifTags, Image

from tests.support.helpers import write
from tests.support.packs import packed, takeout_json

_OCCASIONS = (
    *("Wedding", "Lake house", "Oma 80", "Skiing", "Anna's graduation", "Été à Paris", "Rome"),
    *("Tom is born", "Kindergeburtstag", "Свадьба Оли", "京都", "Moving day", "Camping", "Crete"),
)
_HOMES = (
    "old-disk/Documents and Settings/Anna/My Documents/My Pictures",
    "old-disk/Eigene Dateien/Eigene Bilder/{year}",
    "laptop/Users/anna/Pictures",
    "laptop/Users/anna/Pictures/Holidays",
    "laptop/Users/anna/Desktop/New folder (2)",
)
_BACKUPS = ("WD Elements/Backup 2014/Pictures", "WD Elements/Copy of Fotos", "old-disk/Sicherung")
_NAMES = ("{name}", "{year} {name}", "{name} {year}", "{day} {name}")
_CAMERAS = ("IMG_{:04}.JPG", "DSC{:05}.JPG", "DSCN{:04}.JPG", "P101{:04}.JPG")
_UNNAMED = (
    "old-disk/DCIM/100CANON",
    "laptop/Users/anna/Dropbox/Camera Uploads",
    "laptop/Users/anna/Downloads",
    "laptop/Users/anna/Pictures/Family",
    "phone/Internal storage/DCIM/Camera",
    "phone/Internal storage/WhatsApp/Media/WhatsApp Images/Sent",
    "WD Elements/iPhone Backup/101APPLE",
)
_GOOGLE = "Takeout/Google Photos"


class MessyTree:
    def __init__(self, seed: int) -> None:
        self.files: dict[str, bytes] = {}
        self.belongs: dict[bytes, str] = {}  # where its owner would look for each photo
        self._chance, self._takeout = random.Random(seed), dict[str, bytes]()
        years = self._chance.sample(range(2004, 2024), len(_OCCASIONS))
        for name, year in zip(_OCCASIONS, years, strict=True):
            self._occasion(name, self._time_in(year))
        self._occasion("New Year's Eve", datetime(2011, 12, 31, 20))
        for year in range(2005, 2024, 6):
            self._occasion("Christmas", datetime(year, 12, 24, 16), f"old-disk/Photos/{year}")
        for folder in _UNNAMED:
            for year in self._chance.sample(range(2004, 2024), 4):
                time = self._time_in(year)
                photo = self._photo(time, f"{year}/{time.date()}")
                self.files[f"{folder}/IMG_{len(self.belongs):04}.JPG"] = photo
        for number in range(3):
            scan = self._photo(None, "undated/Grandma's album")
            self.files[f"old-disk/Scans/Grandma's album/scan{number:04}.jpg"] = scan
        self.files["takeout-20240101T120000Z-001.zip"] = packed("zip", self._takeout)

    def _time_in(self, year: int) -> datetime:
        return datetime(year, 1, 2, 10) + timedelta(self._chance.randrange(340))

    def _photo(self, time: datetime | None, belongs: str) -> bytes:
        buffer, exif = io.BytesIO(), Image.Exif()
        if time:
            taken = f"{time:%Y:%m:%d %H:%M:%S}"
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        colours = Image.frombytes("RGB", (4, 3), self._chance.randbytes(36))
        colours.resize((64, 48)).save(buffer, "JPEG", exif=exif)
        self.belongs[buffer.getvalue()] = belongs
        return buffer.getvalue()

    def _occasion(self, name: str, start: datetime, home: str = "") -> None:
        chance, hours = self._chance, self._chance.choice((1, 8, 30))
        name = chance.choice(_NAMES).format(name=name, year=start.year, day=start.date())
        folder = f"{home or chance.choice(_HOMES).format(year=start.year)}/{name}"
        camera, first = chance.choice(_CAMERAS), chance.randrange(1, 9000)
        times = [start + timedelta(hours=hours * n) for n in range(chance.randrange(4, 9))]
        odd = chance.choice(([], [], [None], [datetime(2002, 3, 4, 5)]))  # no clock, or a wrong one
        photos = {
            camera.format(number): self._photo(time, f"{start.year}/{name}")
            for number, time in enumerate([*times, *odd], first)
        }
        places = [folder]
        if chance.random() < 0.5:
            places.append(f"{chance.choice(_BACKUPS)}/{start.year}/{name}")
        if chance.random() < 0.3:
            places.append(f"WD Elements/card dump/DCIM/{chance.randrange(100, 999)}NIKON")
        for place in places:
            self.files |= {f"{place}/{file}": photo for file, photo in photos.items()}
        file, photo = next(iter(photos.items()))
        if chance.random() < 0.4:
            self.files[f"{folder}/best/Anna and Tom.jpg"] = photo
        if chance.random() < 0.3:
            self.files[f"laptop/Users/anna/Desktop/To print/{file}"] = photo
        if start.year > 2014:
            about = takeout_json(int(start.replace(tzinfo=UTC).timestamp()))
            for album in f"Photos from {start.year}", name:
                self._takeout[f"{_GOOGLE}/{album}/{file}"] = photo
                self._takeout[f"{_GOOGLE}/{album}/{file}.supplemental-metadata.json"] = about
            self._takeout[f"{_GOOGLE}/{name}/metadata.json"] = json.dumps({"title": name}).encode()


if __name__ == "__main__":
    write(Path(sys.argv[1]), MessyTree(int(sys.argv[2]) if sys.argv[2:] else 0).files)
