"""The report as JSON, with one group on each line."""

from collections.abc import Iterable, Iterator, Sequence

from axdup.model import json_text
from axdup.model.json_records import (
    REPORT,
    VERSION,
    GroupJson,
    MemberJson,
    PathJson,
    ReportEndJson,
    ReportJson,
    SkippedJson,
)
from axdup.model.path_text import spell, spell_all
from axdup.model.report import Group, Member, Report, Run, Skipped


def render(report: Report, groups: Iterable[str]) -> Iterator[str]:
    """`groups` come from `render_group`, and stand in for the report's own."""
    roots, roots_base64 = spell_all(report.roots)
    references, references_base64 = spell_all(report.references)
    return json_text.document(
        ReportJson(
            format=REPORT,
            version=VERSION,
            roots=roots,
            roots_base64=roots_base64,
            references=references or None,
            references_base64=references_base64,
            stats=report.stats,
            groups=list(map(json_text.Encoded, groups)),
            skipped=skipped_records(report.skipped),
            warnings=report.warnings or None,
            entangled=report.entangled,
        )
    )


def with_run(stored: str, run: Run, possibly_corrupt: Sequence[str]) -> Iterator[str]:
    """A stored report, with what only this run knows added to its end."""
    return json_text.extended(stored, ReportEndJson(path_records(possibly_corrupt) or None, run))


def render_group(group: Group) -> str:
    files = [_member_record(member) for member in group.files]
    return json_text.encode(GroupJson(group.kind, group.digest, group.reclaimable_bytes, files))


def _member_record(member: Member) -> MemberJson:
    path, path_base64 = spell(member.path)
    record = MemberJson(
        path,
        path_base64,
        size=member.size,
        keep=member.keep,
        reason=member.reason or None,
        note=member.note or None,
    )
    if member.link_of:
        record.link_of, record.link_of_base64 = spell(member.link_of)
    if member.kind:
        record.digest = member.digest
        record.kind = member.kind
        record.score = None if member.score is None else float(member.score)  # it may be numpy's
        record.width = member.width
        record.height = member.height
        record.holds = member.holds
        record.lacks = member.lacks
        record.damaged = member.damaged
        record.seconds = _to_the_millisecond(member.seconds)
        record.start = _to_the_millisecond(member.start)
    return record


def _to_the_millisecond(seconds: float | None) -> float | None:
    return None if seconds is None else round(float(seconds), 3)


def path_records(paths: Iterable[str]) -> list[PathJson]:
    return [PathJson(*spell(path)) for path in paths]


def skipped_records(skipped: Iterable[Skipped]) -> list[SkippedJson]:
    return [SkippedJson(*spell(item.path), reason=item.reason) for item in skipped]
