"""Use an earlier release as a person would, and note what it answered."""

import json
import os
from types import SimpleNamespace

from tests.releases.release import FIRST_RELEASE
from tests.support.helpers import ODD_NAMES, settle, snapshot, write
from tests.support.reviewing import jpeg

# The numbers of the scans.
CLEANED, QUICK, FULL, REPEATED, SIMILAR, REVIEWED = "123456"

# Runs a clean, and dies without any clean-up at its second move.
_KILLED_CLEAN = """
import os, runpy
from {module} import atomic

rename, targets = atomic.rename_new, [""]

def rename_or_die(source, target):
    if ".axdup-quarantine" in targets[-1]:
        os._exit(9)
    targets.append(target)
    rename(source, target)

atomic.rename_new = rename_or_die
runpy.run_module("axdup", run_name="__main__")
"""


def live_with(release, home):
    axdup = release.on(home / "state")
    old = SimpleNamespace(home=home, state=axdup.state)
    old.is_first = release.commit == FIRST_RELEASE
    _clean_in_every_way(axdup, old)
    _scan_and_compare(axdup, old)
    _choose_in_a_review(axdup, old)
    if not old.is_first:
        write(home / "drive", {"1.mov": "on the drive", ODD_NAMES[3]: "likewise"})
        (drive,) = axdup.json("drives", "add", "backup", home / "drive")["drives"]
        old.drive = drive
    old.history = axdup.json("history")
    return old


def _clean_in_every_way(axdup, old):
    root = old.cleaned = old.home / "cleaned"
    (old.home / "elsewhere").mkdir()
    cleans = {
        "purged": [],
        "undone": [],
        "quarantine": [],
        "emptied": [],
        "elsewhere": ["--to", old.home / "elsewhere"],
        **{action: ["--action", action] for action in ("trash", "delete", "hardlink", "symlink")},
        "killed": [],
    }
    files = "1.jpg", ODD_NAMES[0], ODD_NAMES[3]
    write(root, {f"{c}/{d}/{f}": ascii((c, f)) for c in cleans for d in "ab" for f in files})
    old.before_cleans = snapshot(root)
    report, part = axdup.json("scan", root, "--keep", "*/a/*"), old.home / "part.json"
    for name, options in cleans.items():
        prefix = f"{root}/{name}/"
        groups = [g for g in report["groups"] if g["files"][0]["path"].startswith(prefix)]
        part.write_text(json.dumps({**report, "groups": groups}))
        clean = ["clean", "--report", part, "--apply", *options]
        if name == "killed":
            program = _KILLED_CLEAN.format(module="axdup" if old.is_first else "axdup.fs")
            axdup.release.run("python", "-c", program, *clean, expect=9, **axdup.variables)
        else:
            axdup(*clean)
        if name == "purged":
            axdup("purge", "--apply")
        if name == "undone":
            axdup("undo")


def _scan_and_compare(axdup, old):
    root = old.photos = old.home / "photos"
    files = {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(1), "a/2.jpg": jpeg(2), "b/2.jpg": jpeg(2, 300)}
    files |= {"a/gone.mov": 3, "b/gone.mov": 3, "a/moved.mov": 4, "a/edited.mov": 5}
    files |= {f"{'long' * 60}/name.mov": 8}
    write(root, files | {f"odd/{name}": jpeg(6) for name in ODD_NAMES})
    os.link(root / "a/1.jpg", root / "a/link.jpg")
    settle()
    axdup("scan", root)
    axdup("scan", root, "--full")
    axdup("scan", root, "--full")
    (root / "b/gone.mov").unlink()
    (root / "a/moved.mov").rename(root / "b/moved.mov")
    write(root, {"a/edited.mov": 7, "b/added.mov": 7})
    old.report = axdup.json("scan", root, "--full", "--similar")
    assert {group["kind"] for group in old.report["groups"]} == {"exact", "same-photo"}
    old.changes = {scan: axdup.json("diff", scan, SIMILAR) for scan in (QUICK, FULL, REPEATED)}
    for changes in old.changes.values():
        # The first release told versions as new when the earlier scan had not looked for any.
        changes["appeared"] = [x for x in changes["appeared"] if not x["path"].endswith("/2.jpg")]


def _choose_in_a_review(axdup, old):
    """It also leaves a file that was only sampled, and a folder that held none."""
    root, old.empty = old.home / "reviewed", old.home / "empty"
    old.reviewed, old.saved_report = root, old.home / "report.json"
    files = {f"{folder}/{n}.mov": n for folder in "ab" for n in (11, 12, 13)}
    files |= {"a/large.jpg": jpeg(4), "b/small.jpg": jpeg(4, 300)}
    write(root, files | {f"{folder}/{ODD_NAMES[3]}": jpeg(5) for folder in "ab"})
    old.sampled = old.home / "sampled"
    write(old.sampled, {"a.mov": 21, "b.mov": 22})
    old.empty.mkdir()
    old.before_review = snapshot(root)
    options = "--similar", "--keep", root / "a", "--format", "json", "-o", old.saved_report
    axdup("scan", root, old.sampled, old.empty, *options)
    with axdup.reviewing() as review:
        _choose(review, "keeper", "b/11.mov")
        _choose(review, "distinct", "b/12.mov")
        _choose(review, "keeper", "a/large.jpg")
        old.fates = {name: file["fate"] for name, _, file in _files(review)}


def _files(review):
    """By the routes that both releases had."""
    ids = ",".join(f"{number}.99" for number in review.get("ids")["ids"])
    for group in review.get(f"groups?ids={ids}")["groups"]:
        for file in group["files"]:
            yield f"{file['folder'].rpartition('/')[2]}/{file['name']}", group, file


def _choose(review, choice, wanted):
    ((_, group, file),) = (found for found in _files(review) if found[0] == wanted)
    seen = [other["id"] for other in group["files"]]
    review.post(f"{choice}/{group['id']}/{file['id']}", seen=seen)
