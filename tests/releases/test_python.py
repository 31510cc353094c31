"""Programs, methods and build scripts written for the last release keep working."""

import dataclasses
import json
import re
import urllib.request

import pytest

import axdup
from tests.releases.evidence import assert_keeps
from tests.releases.release import TODAYS, free_port
from tests.support.helpers import ODD_NAMES, wait_for, write

# Each public name, with its arguments and their defaults, or its fields.
NAMES = """
import dataclasses, inspect, json
import axdup

def described(value):
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value) if field.name[0] != "_"]
    if inspect.isfunction(value):
        return {
            name: [x.kind.name, x.default is not x.empty and repr(x.default)]
            for name, x in inspect.signature(value).parameters.items()
        }

print(json.dumps({name: described(getattr(axdup, name)) for name in axdup.__all__}))
"""

PROGRAM = """
import dataclasses, json, pickle, sys
from axdup import *
from axdup.display import quote

root, state = sys.argv[1:]
report = scan([root], min_size=10, keep=["shortest"], references=f"{root}/b", state=state)
assert isinstance(report, Report) and isinstance(report.groups[0], Group)
assert isinstance(report.groups[0].files, tuple) and isinstance(report.run, Run)
assert pickle.loads(pickle.dumps(report)) == report and report in {report}
assert dataclasses.replace(report, run=None).run is None
assert Report((root,), Stats(0, 0, 0), (), ()).references == ()
assert Member("a", 1, True).reason is None
assert Skipped("a", "z") < Skipped("b", "a")
try:
    scan(f"{root}/nowhere", state=state)
except AxdupError as error:
    refusal = str(error)
counts = dedup_lines([f"{root}/lines.txt"], f"{state}.txt", skip_patterns=["^c"], force=True)
print(json.dumps({
    "report": dataclasses.asdict(report),
    "stats": dataclasses.astuple(report.stats),
    "counts": [str(counts), *dataclasses.astuple(counts)],
    "refusal": refusal,
    "quoted": [quote(name) for name in ("a b.jpg", "new\\nline", "\\udce9", "\\x1b[0m", "end ")],
}))
"""

BUILD_SCRIPT = """
import json
import os

from axdup.engine.environment import read_settings

from .build import EXTENSIONS, MEDIA_EXTENSIONS, catalogue_of


def main(urd):
    settings = read_settings(urd, EXTENSIONS)
    _, catalogue = catalogue_of(urd, settings)
    columns = ["name", "size", "digest", "mtime_ns"]
    rows = catalogue.dataset().iterate_chain(None, columns)
    names = "roots extensions exclude quick similar rehash ignore_inodes readers references keep"
    print("FOUND", json.dumps({
        "types": [catalogue.dataset().columns[name].type for name in columns],
        "rows": sorted([os.fsdecode(name), *rest] for name, *rest in rows),
        "settings": {name: getattr(settings, name) for name in names.split()},
        "default": EXTENSIONS == MEDIA_EXTENSIONS and "jpg" in EXTENSIONS,
    }))
"""


def test_each_public_function_takes_its_arguments_and_each_record_has_its_fields(last):
    ours, theirs = (json.loads(release.run("python", "-c", NAMES)) for release in (TODAYS, last))
    assert ours.keys() >= theirs.keys() >= {"AxdupError", "scan", "Report"}
    # The two defaults that the changelog gives an upgrade step for.
    theirs["import_files"]["layout"][1] = "'{year}/{event}'"
    theirs["import_files"]["carry"][1] = "True"
    # And the keywords that it gives one for.
    del theirs["plan"]["to"], theirs["plan"]["versions"]
    del theirs["purge"]["reviewed"], theirs["missing"]["drives"]
    for name, old in theirs.items():
        if isinstance(old, dict):
            assert [x for x in ours[name].items() if x[0] in old] == list(old.items()), name
            assert all(default for key, (_, default) in ours[name].items() if key not in old), name
            by_position = [key for key, (kind, _) in old.items() if kind != "KEYWORD_ONLY"]
            assert list(ours[name])[: len(by_position)] == by_position, name
        elif old:
            assert ours[name][: len(old)] == old, name
            assert_is_frozen(getattr(axdup, name), ours[name])


def assert_is_frozen(kind, fields):
    record = kind(**{field: field for field in fields})
    assert dataclasses.asdict(record).items() >= {(field, field) for field in fields}
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(record, fields[0], None)


def test_a_program_gets_the_same_answers(last, tmp_path, root):
    write(root, {"a/1.jpg": 1, f"b/{ODD_NAMES[3]}": 1, "lines.txt": b"b\na\nb\nc\n"})
    ours = TODAYS.run("python", "-c", PROGRAM, root, tmp_path / "new")
    theirs = last.run("python", "-c", PROGRAM, root, tmp_path / "old")
    assert_keeps(json.loads(ours), json.loads(theirs), but=["seconds", "_written_ns"])


def test_scripts_flags_variables_and_the_old_guides_method_work_with_ax(last, tmp_path, root):
    write(root, {"a/1.jpg": 1, "a/2.png": 2, "b/1.JPG": 1, "c/1.jpg": 1, "c/x.txt": b"b\r\na\na\n"})
    project = tmp_path / "project"
    TODAYS.check_out(project)
    guide = (last.source / "docs/extending.md").read_text()
    for name, source in re.findall(r"```python\n# (dev/\w+\.py)\n(.*?)```", guide, re.DOTALL):
        (project / name).write_text(source)
    (project / "dev/build_mine.py").write_text(BUILD_SCRIPT)
    results, board = project / "results", f"localhost:{free_port()}"

    with TODAYS.serving(project, AXDUP_SLICES="3", AXDUP_BOARD=board) as ax:
        ax("run", "formats", AXDUP_INPUT=root)
        assert (results / "formats.txt").read_text() == ".jpg 30000\n.png 10000\n"
        assert (project / "workdirs/dev/.slices").read_text().strip() == "3"

        variables = {"AXDUP_INPUT": f"{root}/a:{root}/b", "AXDUP_REFERENCE": root / "c"}
        variables |= {"AXDUP_EXCLUDE": "*.png:*.txt", "AXDUP_KEEP": "newest", "AXDUP_READERS": 2}
        output = ax(
            "run", "mine", "-f", "quick,similar,all-files,rehash,ignore-inodes", **variables
        )
        found = json.loads(re.search(r"FOUND (.*)", output)[1])
        assert found["settings"] == {
            "roots": [f"{root}/{name}" for name in "abc"],
            "references": [f"{root}/c"],
            "extensions": ["*"],
            "exclude": ["*.png", "*.txt"],
            "keep": ["newest"],
            "readers": 2,
            **dict.fromkeys(("quick", "similar", "rehash", "ignore_inodes"), True),
        }
        assert (found["types"], found["default"]) == (["bytes", "int64", "ascii", "number"], True)

        ax("run", "--full-path", **variables)
        (group,) = json.loads((results / "duplicates.json").read_bytes())["groups"]
        paths = [root / name for name in ("a/1.jpg", "b/1.JPG", "c/1.jpg")]
        rows = [[str(path), 10_000, group["digest"], path.stat().st_mtime_ns] for path in paths]
        assert found["rows"] == rows
        assert f"keep  {root}/c/1.jpg" in (results / "duplicates.txt").read_text()
        assert (results / "overview.png").read_bytes().startswith(b"\x89PNG")
        assert group["digest"] in ax("cat", "dataset_sort", "name", "size", "digest")
        assert "scandir" in ax("method", "scandir")

        cluster = {"AXDUP_SCHEDULER": f"tcp://127.0.0.1:{free_port()}", "AXDUP_PATH_MAP": "bad"}
        assert "Not a path map" in ax("run", expect=2, **cluster, **variables)

        ax("run", "lines", "-f", "raw", AXDUP_INPUT=root / "c/*.txt", AXDUP_MEMORY="100MB")
        assert (results / "lines.txt").read_bytes() == b"a\nb\r\n"
        assert "lots" in ax("run", "lines", expect=2, AXDUP_MEMORY="lots", AXDUP_INPUT=paths[0])

        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert wait_for(lambda: direct.open(f"http://{board}/").status) == 200
