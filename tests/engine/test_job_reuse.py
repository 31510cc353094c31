"""No file is read twice."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

from axdup.catalogue.catalogue import Catalogue
from tests.support.helpers import ax_run, content, edit_in_place, settle, wait_for, write
from tests.support.reviewing import jpeg

TREE = {"a/1.jpg": 1, "a/2.jpg": 2, "b/1.jpg": 1, "b/deep/3.jpg": 3}


def test_an_unchanged_tree_reads_nothing_and_reuses_every_job(project, root, flags):
    write(root, TREE)
    first, second = ax_run(project, root, flags), ax_run(project, root, flags)
    assert first.hashed == (2 if flags else 4)
    assert second.read_nothing
    assert second.built == 0
    assert second.output.count(" link ") == 6


def test_adding_a_file_rebuilds_one_directory_and_reads_one_file(project, root):
    write(root, TREE | {f"a/many{n}.jpg": content(n, 100) for n in range(1000)})
    assert ax_run(project, root).built == 3
    write(root, {"a/new.jpg": 3})
    run = ax_run(project, root)
    assert (run.built, run.hashed) == (1, 1)
    assert run.groups == [["a/1.jpg", "b/1.jpg"], ["a/new.jpg", "b/deep/3.jpg"]]
    names = project.ax("cat", "scandir", "name")[1].splitlines()  # enough to be shared by slices
    assert sorted(names) == sorted(map(str, (root / "a").iterdir()))


def test_a_moved_folder_is_not_read_again(project, root, flags):
    write(root, TREE)
    ax_run(project, root, flags)
    (root / "b").rename(root / "a/moved")
    run = ax_run(project, root, flags)
    assert run.read_nothing
    assert run.groups == [["a/1.jpg", "a/moved/1.jpg"]]


def test_a_file_dated_2099_is_reused(project, root):
    write(root, TREE)
    os.utime(root / "a/1.jpg", (4_080_000_000, 4_080_000_000))
    settle()
    ax_run(project, root)
    assert ax_run(project, root).read_nothing


def test_the_modes_share_digests(project, root):
    write(root, TREE)
    assert ax_run(project, root, "quick").hashed == 2
    assert ax_run(project, root).hashed == 2
    assert ax_run(project, root, "quick").read_nothing


def test_rehash_reads_again(project, root):
    write(root, TREE)
    ax_run(project, root)
    assert ax_run(project, root, "rehash").hashed == 4
    assert ax_run(project, root, "rehash").hashed == 4


def test_ignoring_inodes_goes_by_path_size_and_mtime(project, root):
    write(root, TREE)
    for name in TREE:  # as on FAT, where different photos share a name, size and time
        os.utime(root / name, (1e9, 1e9))
    edit_in_place(root / "b/1.jpg")
    assert ax_run(project, root, "ignore-inodes").groups == []
    shutil.copytree(root, root.with_name("remounted"))
    shutil.rmtree(root)
    root.with_name("remounted").rename(root)
    run = ax_run(project, root, "ignore-inodes")
    assert (run.read_nothing, run.groups) == (True, [])


def test_new_code_keeps_the_digests(project, root):
    write(root, TREE)
    ax_run(project, root)
    with (project.path / "dev/a_scandir.py").open("a") as source:
        source.write("# a new release\n")
    run = ax_run(project, root, reload=True)
    assert (run.built, run.read_nothing) == (3, True)


def test_a_job_is_not_reused_once_the_catalogue_has_other_digests(axdup, project, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    assert ax_run(project, root, "ignore-inodes", AXDUP_STATE=axdup.state).groups
    edit_in_place(root / "b.jpg")
    axdup("scan", root, "--full", "--ignore-inodes", "--rehash", expect={0, 3})
    run = ax_run(project, root, "ignore-inodes", AXDUP_STATE=axdup.state)
    assert (run.groups, run.read_nothing) == ([], True)


def test_what_a_project_stored_in_its_workdir_is_taken_over(axdup, project, root):
    write(root, {"a.jpg": jpeg(1), "b.jpg": jpeg(1, 240)})
    report = axdup.json("scan", root, "--similar")
    stores = [
        shutil.move(path, project.path / "workdirs/dev")
        for path in axdup.state.glob("workdir/*.sqlite")
    ]
    try:
        run = ax_run(project, root, "similar", AXDUP_STATE=axdup.state)
    finally:
        for path in stores:
            os.unlink(path)
    assert (run.read_nothing, run.report["groups"]) == (True, report["groups"])
    output = project.ax("job", "-O", "fingerprint", "similar")[1]
    assert "Decoded 0 " in output and "Verified 0 " in output
    assert axdup.json("scan", root, "--similar")["run"]["bytes_read"] == 0


def test_a_newer_catalogue_is_refused(axdup, project, root):
    axdup("scan", root)
    with closing(sqlite3.connect(axdup.state / "workdir" / Catalogue.FILENAME)) as store:
        store.execute("PRAGMA user_version = 99")
    code, output = project.ax("run", "--quick", AXDUP_INPUT=root, AXDUP_STATE=axdup.state)
    assert code == 2
    assert "newer axdup" in output
    assert "Traceback" not in output


def later_job(project, count):
    """The folder of the job that comes this many after the next."""
    workdir = project.path / "workdirs/dev"
    numbers = [int(path.name[4:]) for path in workdir.glob("dev-[0-9]*")]
    return workdir / f"dev-{max(numbers, default=-1) + 1 + count}"


def test_an_interrupted_scan_resumes(project, root):
    write(root, {f"{n}/x.jpg": n for n in range(30)})
    sixth = later_job(project, 7)
    client = project.start("run", "--quick", AXDUP_INPUT=root)
    wait_for((sixth / "post.json").exists)
    client.send_signal(signal.SIGINT)
    project.ax("abort")
    client.communicate()
    run = ax_run(project, root)
    assert run.report["stats"]["files"] == 30
    assert 0 < run.hashed <= run.built <= 24


def test_a_file_that_vanishes_during_the_scan_is_listed_and_tried_again(project, root):
    write(root, {f"{n:02}/x.jpg": n for n in range(12)} | {"z/in/a.jpg": 0})
    first = later_job(project, 2)
    client = project.start("run", "--quick", AXDUP_INPUT=root)
    wait_for(first.exists)
    (root / "z/in").rename(root / "z/out")  # which leaves the file's own times as they were
    assert "1 skipped" in client.communicate()[0]
    assert client.returncode == 3
    (root / "z/out").rename(root / "z/in")
    assert ax_run(project, root).groups == [["00/x.jpg", "z/in/a.jpg"]]
    assert ax_run(project, root).built == 0
