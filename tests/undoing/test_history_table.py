"""The table of `axdup history`."""

from axdup.model.history import CleanSummary, History
from axdup.undoing.history_text import render_text


def test_the_columns_stay_in_line_beside_a_long_name():
    facts = {"time": "2021-03-14T12:00:00Z", "action": "import", "files": 1, "bytes": 1}
    cleans = (CleanSummary(name=name, status="done", **facts) for name in ("clean-9", "import-100"))
    heading, *rows = list(render_text(History((), tuple(cleans))))[-3:]
    assert [row.index("2021") for row in rows] == [heading.index("Time")] * 2
