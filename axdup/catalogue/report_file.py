"""Read a report back."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model import path_text
from axdup.model.errors import AxdupError
from axdup.model.json_text import REPORT, VERSION
from axdup.model.report import PICTURE_KINDS, RELATED_KINDS, VIDEO_KINDS, Group, Report

_GROUP_KINDS = ("exact", *PICTURE_KINDS, *VIDEO_KINDS, *RELATED_KINDS)
_MISSING_FIELD = re.compile(r"missing required field `(\w+)`")
_GROUP = msgspec.json.Decoder(Group)
_CHECKED_AT_ONCE = 500
_Spelled = tuple[str, str | None]
_AllSpelled = tuple[list[str], list[str] | None]


class _Head(msgspec.Struct):
    format: str
    version: int


def load(path: Path) -> Report:
    with _explaining(path):
        report = _decode(path.read_bytes(), path)
        return replace(report, _written_ns=path.stat().st_mtime_ns)


def groups_in(lines: Iterable[str]) -> Iterator[Group]:
    """From lines that axdup wrote."""
    rest = iter(lines)
    while some := list(islice(rest, _CHECKED_AT_ONCE)):
        groups = [_as_read(line) if "_base64" in line else _GROUP.decode(line) for line in some]
        files = [file for group in groups for file in group.files]
        paths = [file.path for file in files] + [x.link_of for x in files if x.link_of is not None]
        yield from groups if path_text.need_no_reading(paths) else map(_as_read, some)


def _as_read(line: str) -> Group:
    return msgspec.convert(json.loads(line, object_hook=_as_scanned), Group)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    name = quote(str(path))
    try:
        yield
    except OSError as error:
        raise AxdupError(f"Cannot read the report {name}: {reason(error)}.") from None
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        missing = _MISSING_FIELD.search(str(error))
        cause = f"it has no {missing.group(1)!r}" if missing else str(error)
        raise AxdupError(f"{name} is not a scan's JSON report: {cause}.") from None


def _decode(text: bytes, path: Path) -> Report:
    try:
        report = _decode_quickly(text, path)
    except (ValueError, KeyError, msgspec.MsgspecError):
        report = _decode_leniently(text, path)
    for group in report.groups:
        if group.kind not in _GROUP_KINDS:
            raise ValueError(f"{group.kind!r} is no kind of group that this axdup knows")
    return report


def _decode_quickly(text: bytes, path: Path) -> Report:
    """A report as axdup writes it. Most groups go straight into their records."""
    fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    lines = msgspec.json.decode(fields["groups"], type=list[msgspec.Raw])
    rest = _decode_leniently(msgspec.json.encode(fields | {"groups": ()}), path)
    return replace(rest, groups=tuple(groups_in(str(line, "utf-8") for line in lines)))


def _decode_leniently(text: bytes, path: Path) -> Report:
    """`json` takes a byte order mark and lone surrogates, and tells the line of a fault."""
    # The version comes first, since a newer report may have any shape.
    head = msgspec.convert(json.loads(text), _Head, strict=False)
    if head.format != REPORT:
        raise ValueError(f"its format is {head.format!r}")
    if head.version > VERSION:
        raise AxdupError(f"{quote(str(path))} was written by a newer axdup. Upgrade axdup.")
    fields = json.loads(text, object_hook=_as_scanned)
    of_run = {"run": None, "possibly_corrupt": ()}  # these are not the report's to tell again
    return msgspec.convert(fields | of_run, Report, strict=False)


def _as_scanned(fields: dict[str, Any]) -> dict[str, Any]:
    """One object of the JSON, with its paths checked and exact. A null counts as left out."""
    if not isinstance(keep := fields.get("keep", True), bool):  # though numbers may be text
        raise ValueError(f"keep must be true or false, not {keep!r}")
    fields = {name: value for name, value in fields.items() if value is not None}
    for name in fields.keys() & {"path", "link_of", "library"}:
        spelled = fields[name], fields.get(f"{name}_base64")
        fields[name] = path_text.read(*msgspec.convert(spelled, _Spelled))
    for name in fields.keys() & {"roots", "references"}:
        spelled = fields[name], fields.get(f"{name}_base64")
        fields[name] = path_text.read_all(*msgspec.convert(spelled, _AllSpelled))
    return fields
