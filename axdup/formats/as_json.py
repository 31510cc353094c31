"""The report as JSON, with one group on each line."""

import base64
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from axdup.model.report import Group, Member, Report, Run, Skipped, Stats

FORMAT = "axdup-report"
VERSION = 1
PICTURE_FIELDS: dict[str, Any] = dict(digest=str, kind=str, score=float, width=int, height=int)


def path_fields(path: str, key: str = "path") -> dict[str, Any]:
    """JSON holds only Unicode, so a name that is not UTF-8 also comes as its exact bytes."""
    if path.isascii():
        return {key: path}
    raw = os.fsencode(path)
    text = raw.decode(errors="replace")
    if text.encode() == raw:
        return {key: text}
    return {key: text, f"{key}_base64": base64.b64encode(raw).decode()}


def document(fields: Mapping[str, Any], name: str = FORMAT) -> Iterator[str]:
    """One JSON object. An iterator of encoded items becomes an array with one on each line."""
    yield f'{{"format": "{name}", "version": {VERSION}'
    yield from _rest(fields)


def with_run(stored: str, run: Run, possibly_corrupt: Sequence[str]) -> Iterator[str]:
    """A stored report, with what only this run knows added to its end."""
    yield stored.removesuffix("}\n")
    corrupt = {"possibly_corrupt": path_items(possibly_corrupt)} if possibly_corrupt else {}
    yield from _rest({**corrupt, "run": asdict(run)})


def _rest(fields: Mapping[str, Any]) -> Iterator[str]:
    for key, value in fields.items():
        yield f',\n "{key}": '
        if isinstance(value, Iterator):
            yield "["
            for number, item in enumerate(value):
                yield (",\n  " if number else "\n  ") + item
            yield "]"
        else:
            yield json.dumps(value)
    yield "}\n"


def root_fields(roots: Iterable[str], key: str = "roots") -> dict[str, Any]:
    exact = [os.fsencode(root) for root in roots]
    texts = [root.decode(errors="replace") for root in exact]
    if [text.encode() for text in texts] == exact:
        return {key: texts}
    return {key: texts, f"{key}_base64": [base64.b64encode(root).decode() for root in exact]}


def path_items(paths: Iterable[str]) -> Iterator[str]:
    return (json.dumps(path_fields(path)) for path in paths)


def skipped_items(skipped: Iterable[Skipped]) -> Iterator[str]:
    return (json.dumps({**path_fields(item.path), "reason": item.reason}) for item in skipped)


def render(report: Report, groups: Iterable[str]) -> Iterator[str]:
    """`groups` come from `render_group`, and stand in for the report's own."""
    return document(
        {
            **root_fields(report.roots),
            **(root_fields(report.references, "references") if report.references else {}),
            "stats": asdict(report.stats),
            "groups": iter(groups),
            "skipped": skipped_items(report.skipped),
            **({"warnings": report.warnings} if report.warnings else {}),
            **({} if report.entangled is None else {"entangled": report.entangled}),
        }
    )


def other_report(
    roots: Iterable[str],
    sizes: Sequence[int],
    findings: Mapping[str, Any],
    skipped: Iterable[Skipped],
    run: Run,
    reclaimable: int = 0,
) -> Iterator[str]:
    """A report with other findings in place of the groups."""
    stats = asdict(Stats(len(sizes), sum(sizes), reclaimable))
    ending = {"skipped": skipped_items(skipped), "run": asdict(run)}
    return document({**root_fields(roots), "stats": stats, **findings, **ending})


def render_group(group: Group) -> str:
    return json.dumps(
        {
            "kind": group.kind,
            "digest": group.digest,
            "reclaimable_bytes": group.reclaimable_bytes,
            "files": [_member_fields(member) for member in group.files],
        }
    )


def _member_fields(member: Member) -> dict[str, Any]:
    fields = path_fields(member.path)
    fields["size"] = member.size
    fields["keep"] = member.keep
    if member.reason:
        fields["reason"] = member.reason
    if member.note:
        fields["note"] = member.note
    if member.link_of:
        fields.update(path_fields(member.link_of, "link_of"))
    if member.kind:
        fields.update({key: getattr(member, key) for key in PICTURE_FIELDS})
    return fields
