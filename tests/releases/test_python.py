"""Programs, methods and build scripts written for the first release keep working."""

import dataclasses
import inspect
import json
import re
import urllib.request

import pytest

import axdup
from tests.releases.evidence import assert_keeps
from tests.releases.release import free_port
from tests.support.helpers import ODD_NAMES, wait_for, write

SIGNATURES = {
    "scan": "(paths, *, extensions=(), all_files=False, exclude=(), min_size=0, full=False,"
    " similar=False, rehash=False, ignore_inodes=False, references=(), keep=(), readers=16,"
    " scheduler=None, path_map=(), state=None)",
    "dedup_lines": "(inputs, output=None, *, skip_patterns=(), memory=250000000, tmp_dir=None,"
    " raw=False, append=False, force=False)",
}
RECORDS = {
    "Member": "path size keep reason link_of digest kind score width height",
    "Group": "kind digest reclaimable_bytes files",
    "Stats": "files bytes reclaimable_bytes",
    "Run": "bytes_read files_hashed seconds",
    "Report": "roots stats groups skipped references run possibly_corrupt",
    "Skipped": "path reason",
    "LineCounts": "read skipped written",
}

PROGRAM = """
import dataclasses, json, pickle, sys
from axdup import *
from axdup.display import quote
from axdup.scanning.scan_settings import MEDIA_EXTENSIONS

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
    "extensions": dict.fromkeys(MEDIA_EXTENSIONS, type(MEDIA_EXTENSIONS).__name__),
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


def test_the_public_names_are_still_there():
    assert set(axdup.__all__) >= {"AxdupError", *SIGNATURES, *RECORDS}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_takes_the_arguments_that_it_took(name):
    signature = inspect.signature(getattr(axdup, name))
    known = re.findall(r"[( ]([a-z_]+)", SIGNATURES[name])
    added = [value for value in signature.parameters.values() if value.name not in known]
    assert all(value.default is not value.empty for value in added)
    assert all(value.kind is value.KEYWORD_ONLY for value in added)
    kept = [signature.parameters[key].replace(annotation=signature.empty) for key in known]
    assert str(inspect.Signature(kept)) == SIGNATURES[name]


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_a_frozen_dataclass_with_its_fields_in_order(name):
    fields = RECORDS[name].split()
    record = getattr(axdup, name)(*fields)
    assert list(dataclasses.asdict(record).items())[: len(fields)] == [(f, f) for f in fields]
    assert record == getattr(axdup, name)(**{field: field for field in fields})
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(record, fields[0], None)


def test_a_program_gets_the_same_answers(old, new, tmp_path, root):
    write(root, {"a/1.jpg": 1, f"b/{ODD_NAMES[3]}": 1, "lines.txt": b"b\na\nb\nc\n"})
    ours = new.run("python", "-c", PROGRAM, root, tmp_path / "new")
    theirs = old.run("python", "-c", PROGRAM, root, tmp_path / "old")
    assert_keeps(json.loads(ours), json.loads(theirs), but=["seconds"])


def test_scripts_flags_variables_and_the_old_guides_method_work_with_ax(old, new, tmp_path, root):
    write(root, {"a/1.jpg": 1, "a/2.png": 2, "b/1.JPG": 1, "c/1.jpg": 1, "c/x.txt": b"b\r\na\na\n"})
    project = tmp_path / "project"
    new.check_out(project)
    guide = (old.source / "docs/extending.md").read_text()
    for name, source in re.findall(r"```python\n# (dev/\w+\.py)\n(.*?)```", guide, re.DOTALL):
        (project / name).write_text(source)
    (project / "dev/build_mine.py").write_text(BUILD_SCRIPT)
    results, board = project / "results", f"localhost:{free_port()}"

    with new.serving(project, AXDUP_SLICES="3", AXDUP_BOARD=board) as ax:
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
