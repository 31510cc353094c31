"""Read a report back."""

import base64
import json
import os
from pathlib import Path
from typing import Any

from axdup.formats.as_json import FORMAT, PICTURE_FIELDS, VERSION
from axdup.fs.errors import reason
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.pictures import KINDS
from axdup.model.report import Group, Member, Report, Skipped, Stats


def load(path: Path) -> Report:
    name = quote(str(path))
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            raise ValueError(f"its format is {data['format']!r}")
        if int(data["version"]) > VERSION:
            raise AxdupError(f"{name} was written by a newer axdup. Upgrade axdup.")
        stats = data["stats"]
        return Report(
            roots=_roots(data, "roots"),
            references=_roots(data, "references") if "references" in data else (),
            stats=Stats(*(int(stats[key]) for key in ("files", "bytes", "reclaimable_bytes"))),
            groups=tuple(map(group_from, data["groups"])),
            skipped=tuple(Skipped(_path(item), str(item["reason"])) for item in data["skipped"]),
            warnings=tuple(map(str, data.get("warnings", ()))),
            entangled=tuple(data["entangled"]) if "entangled" in data else None,
        )
    except OSError as error:
        raise AxdupError(f"Cannot read the report {name}: {reason(error)}.") from None
    except KeyError as error:
        raise AxdupError(f"{name} is not a scan's JSON report: it has no {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise AxdupError(f"{name} is not a scan's JSON report: {error}.") from None


def _decode(encoded: str) -> str:
    return os.fsdecode(base64.b64decode(encoded))


def _roots(data: dict[str, Any], key: str) -> tuple[str, ...]:
    exact = data.get(f"{key}_base64")
    return tuple(map(_decode, exact)) if exact else tuple(_path({"path": p}) for p in data[key])


def _path(item: dict[str, Any], key: str = "path") -> str:
    exact = item.get(f"{key}_base64")
    path = _decode(exact) if exact else os.fsdecode(item[key].encode())
    if not path.startswith("/") or "\0" in path or "//" in path or os.path.normpath(path) != path:
        raise ValueError(f"{quote(path)} is not a plain, absolute path")
    return path


def group_from(item: dict[str, Any]) -> Group:
    if item["kind"] not in ("exact", *KINDS):
        raise ValueError(f"{item['kind']!r} is no kind of group that this axdup knows")
    files = tuple(map(_member, item["files"]))
    return Group(item["kind"], str(item["digest"]), int(item["reclaimable_bytes"]), files)


def _member(item: dict[str, Any]) -> Member:
    if not isinstance(item["keep"], bool):
        raise ValueError(f"keep must be true or false, not {item['keep']!r}")
    picture = {key: read(item[key]) for key, read in PICTURE_FIELDS.items() if key in item}
    link_of = _path(item, "link_of") if "link_of" in item else None
    path, size, note = _path(item), int(item["size"]), item.get("note")
    return Member(path, size, item["keep"], item.get("reason"), link_of, note=note, **picture)
