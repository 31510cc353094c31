"""Read a report back."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model import path_text
from axdup.model.errors import AxdupError
from axdup.model.json_records import (
    REPORT,
    VERSION,
    Document,
    GroupJson,
    MemberJson,
    ReportJson,
)
from axdup.model.pictures import KINDS
from axdup.model.report import Group, Member, Report, Skipped
from axdup.model.videos import VIDEO_KINDS

_GROUP_KINDS = ("exact", *KINDS, *VIDEO_KINDS)
_GROUP = msgspec.json.Decoder(GroupJson)
_MISSING_FIELD = re.compile(r"missing required field `(\w+)`")


def load(path: Path) -> Report:
    with _explaining(path):
        report = _report(_decode(path.read_bytes(), path))
        return replace(report, _written_ns=path.stat().st_mtime_ns)


def load_start(path: Path, groups: int) -> Report:
    """With only its first groups. It must be laid out as axdup writes it, with one on each line."""
    with _explaining(path), path.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end_of_groups = data.rfind(b'],\n "skipped": [')
            cut = data.find(b'\n "groups": [')
            for _ in range(groups + 1):
                cut = min(data.find(b"\n", cut + 1), end_of_groups)
            text = data[:cut].removesuffix(b",") + data[end_of_groups:]
        return _report(_decode(text, path))


def group_in(line: str) -> Group:
    """From a line that axdup wrote."""
    return _group(_GROUP.decode(line))


def group_from(fields: object) -> Group:
    """From one of a report's lines, after `json.loads`."""
    return _group(msgspec.convert(fields, GroupJson))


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


def _decode(text: bytes, path: Path) -> ReportJson[GroupJson]:
    try:
        record = msgspec.json.decode(text, type=ReportJson[GroupJson], strict=False)
    except (ValueError, msgspec.MsgspecError):
        # `json` also takes a byte order mark and lone surrogates, and tells the line of a fault.
        # The version comes first, since a newer report may have any shape.
        fields = json.loads(text)
        _check_format(msgspec.convert(fields, Document, strict=False), path)
        return msgspec.convert(fields, ReportJson[GroupJson], strict=False)
    _check_format(record, path)
    return record


def _check_format(document: Document, path: Path) -> None:
    if document.format != REPORT:
        raise ValueError(f"its format is {document.format!r}")
    if document.version > VERSION:
        raise AxdupError(f"{quote(str(path))} was written by a newer axdup. Upgrade axdup.")


def _report(record: ReportJson[GroupJson]) -> Report:
    return Report(
        roots=path_text.read_all(record.roots, record.roots_base64),
        references=path_text.read_all(record.references or (), record.references_base64),
        stats=record.stats,
        groups=tuple(map(_group, record.groups)),
        skipped=tuple(
            Skipped(path_text.read(item.path, item.path_base64), item.reason)
            for item in record.skipped
        ),
        warnings=record.warnings or (),
        entangled=record.entangled,
    )


def _group(record: GroupJson) -> Group:
    if record.kind not in _GROUP_KINDS:
        raise ValueError(f"{record.kind!r} is no kind of group that this axdup knows")
    files = tuple(map(_member, record.files))
    return Group(record.kind, record.digest, record.reclaimable_bytes, files)


def _member(record: MemberJson) -> Member:
    if not isinstance(record.keep, bool):
        raise ValueError(f"keep must be true or false, not {record.keep!r}")
    link_of = None
    if record.link_of is not None:
        link_of = path_text.read(record.link_of, record.link_of_base64)
    return Member(
        path=path_text.read(record.path, record.path_base64),
        size=record.size,
        keep=record.keep,
        reason=record.reason,
        link_of=link_of,
        digest=record.digest,
        kind=record.kind,
        score=record.score,
        width=record.width,
        height=record.height,
        note=record.note,
        holds=record.holds or (),
        lacks=record.lacks or (),
        damaged=record.damaged,
        seconds=record.seconds,
        start=record.start,
    )
