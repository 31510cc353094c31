"""Read a report back."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model import path_text
from axdup.model.errors import AxdupError
from axdup.model.json_text import REPORT, VERSION
from axdup.model.pictures import KINDS
from axdup.model.report import Group, Member, Report
from axdup.model.videos import VIDEO_KINDS

_GROUP_KINDS = ("exact", *KINDS, *VIDEO_KINDS)
_MISSING_FIELD = re.compile(r"missing required field `(\w+)`")
_GROUP = msgspec.json.Decoder(Group)
_Spelled = tuple[str, str | None]
_AllSpelled = tuple[list[str], list[str] | None]


class _Head(msgspec.Struct):
    format: str
    version: int


def load(path: Path) -> Report:
    with _explaining(path):
        report = _decode(path.read_bytes(), path)
        return replace(report, _written_ns=path.stat().st_mtime_ns)


def group_in(line: str) -> Group:
    """From a line that axdup wrote."""
    if "_base64" not in line:
        group = _GROUP.decode(line)
        if all(map(_has_its_paths, group.files)):
            return group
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
    return replace(rest, groups=tuple(group_in(str(line, "utf-8")) for line in lines))


def _has_its_paths(file: Member) -> bool:
    return file.link_of is None and path_text.read(file.path) == file.path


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
    for name in fields.keys() & {"path", "link_of"}:
        spelled = fields[name], fields.get(f"{name}_base64")
        fields[name] = path_text.read(*msgspec.convert(spelled, _Spelled))
    for name in fields.keys() & {"roots", "references"}:
        spelled = fields[name], fields.get(f"{name}_base64")
        fields[name] = path_text.read_all(*msgspec.convert(spelled, _AllSpelled))
    return fields
