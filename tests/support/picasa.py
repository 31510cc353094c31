"""Picasa's ini file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any


def picasa_ini(folder: Path, photos: Mapping[str, Mapping[str, Any]]) -> Path:
    """As in `{"a.jpg": {"star": "yes", "caption": "Hello", "albums": ["Rome"]}}`."""
    albums = sorted({album for keys in photos.values() for album in keys.get("albums", ())})
    tokens = {album: f"{number:032x}" for number, album in enumerate(albums)}
    lines = ["[Picasa]", f"name={folder.name}"]
    for album, token in tokens.items():
        lines += f"[.album:{token}]", f"name={album}", f"token={token}"
    for name, keys in photos.items():
        lines += f"[{name}]", "backuphash=4711"
        for key, value in keys.items():
            lines.append(f"{key}={','.join(map(tokens.get, value)) if key == 'albums' else value}")
    folder.mkdir(parents=True, exist_ok=True)
    (ini := folder / ".picasa.ini").write_bytes("\r\n".join([*lines, ""]).encode())
    return ini
