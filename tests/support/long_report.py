"""A report of many groups, whose files need not exist."""

from pathlib import Path

from blake3 import blake3

from axdup.model import json_text
from axdup.model.report import Group, Member, Report, Stats
from axdup.scanning import report_json


def write_report(file: Path, root: Path, count: int) -> None:
    groups = []
    for number in range(count):
        paths = [root / f"{side}/{number // 100}/{number}.jpg" for side in ("2024", "backup")]
        data = paths[0].read_bytes() if paths[0].exists() else b"%d" % number
        files = tuple(Member(str(path), len(data), path == paths[0]) for path in paths)
        groups.append(Group("exact", blake3(data).hexdigest(), count - number, files))
    report = Report((str(root),), Stats(2 * count, 0, 0), (), ())
    file.write_text("".join(report_json.render(report, map(json_text.encode, groups))))
