"""Scans on a real Dask scheduler and real workers."""

import asyncio
import os
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axdup as library
from axdup.media.worker import Decoder
from axdup.runners import dask_client
from axdup.runners.dask_cluster import Batches
from axdup.scanning import hashing
from tests.match.test_similar import dng, encoded
from tests.support.helpers import (
    ODD_NAMES,
    Axdup,
    ax_run,
    edit_in_place,
    groups_in,
    need,
    settle,
    snapshot,
    wait_for,
    write,
)
from tests.support.loopback import Cluster
from tests.support.pictures import picture
from tests.support.project import free_port
from tests.support.reviewing import jpeg
from tests.support.videos import clip, remuxed

BIG = 2**28


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as running:
        running.workers = [running.add_worker(), running.add_worker()]
        yield running


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "dask") as running:
        yield running


def bytes_read(*workers):
    return sum(psutil.Process(worker.pid).io_counters().read_chars for worker in workers)


def work_done_here(monkeypatch):
    """The names of the local readers that get files, for a scan in this process."""
    done = []

    def note(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: done.append(name) or function(*a, **k))

    note(hashing, "hash_files")
    note(Decoder, "ask")
    return done


def stored(axdup):
    """How many digests have been saved."""
    uri = f"file:{axdup.state}/workdir/catalogue.sqlite?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
        return db.execute("SELECT count(digest) FROM files").fetchone()[0]
    return 0


def long_work(root, count=8):
    """Sparse files, in pairs."""
    for number in range(count):
        with (root / f"{number:02}.mov").open("wb") as file:
            file.write(bytes([number // 2]))
            file.truncate(BIG)
    settle()
    return [[f"{n:02}.mov", f"{n + 1:02}.mov"] for n in range(0, count, 2)]


@pytest.mark.parametrize("mode", [["--similar"], ["--full"]])
def test_the_report_is_the_local_one_and_each_reuses_the_others_work(tmp_path, root, shared, mode):
    write(root, {f"{folder}/{name}": ascii(name) for name in ODD_NAMES[:4] for folder in "ab"})
    write(root, {"1.jpg": jpeg(1), "c/1.jpg": jpeg(1, 240), "2.dng": dng(picture(2)), "0.jpg": b""})
    write(root, {"c/2.heic": encoded(picture(2), "HEIF"), "x.mov": 1, "y.mov": 2})
    before, code = snapshot(root), 3 * ("--similar" in mode)  # random bytes are no JPEG
    here, there = Axdup(tmp_path / "here"), Axdup(tmp_path / "there")
    remote = [*mode, "--scheduler", shared.address]
    reports = [
        axdup.json("scan", root, *options, expect=code)
        for axdup, options in ((here, mode), (there, remote), (here, remote), (there, mode))
    ]
    runs = [report.pop("run") for report in reports]
    assert reports[0]["groups"] and all(report == reports[0] for report in reports)
    assert runs[0]["bytes_read"] == runs[1]["bytes_read"] > runs[2]["bytes_read"] == 0
    assert runs[0]["files_hashed"] == runs[1]["files_hashed"] > runs[3]["bytes_read"] == 0
    assert snapshot(root) == before


def test_the_workers_outline_the_videos(axdup, root, shared):
    data = clip(1, 1)
    write(root, {"a.mp4": data, "b.mkv": remuxed(data, "mkv"), "c.mp4": b"no video"})
    report = axdup.json("scan", root, "--videos", "--scheduler", shared.address, expect=3)
    assert groups_in(report, root) == [["a.mp4", "b.mkv"]]
    assert "not a video" in report["skipped"][0]["reason"]


def test_nothing_is_left_to_read_or_decode_here_even_inside_an_event_loop(
    tmp_path, root, shared, monkeypatch
):
    write(root, {"1.jpg": jpeg(1), "2.jpg": jpeg(1), "a.mp4": clip(1, 1), "x.txt": 1})
    done, options = work_done_here(monkeypatch), dict(thorough=True, videos=True)

    async def as_in_a_notebook():
        return library.scan(root, scheduler=shared.address, state=tmp_path / "there", **options)

    assert len(asyncio.run(as_in_a_notebook()).groups) == 1
    assert done == []
    library.scan(root, state=tmp_path / "here", **options)
    assert set(done) == {"hash_files", "ask"}


def test_ax_run_and_python_use_the_cluster_too(tmp_path, project, root, shared):
    write(root, {f"{n}/a.jpg": bytes(2**22) for n in range(2)})
    for script in "build", "alternative":
        before = bytes_read(*shared.workers)
        run = ax_run(project, root, "rehash", script, AXDUP_SCHEDULER=shared.address)
        assert (run.groups, run.hashed) == ([["0/a.jpg", "1/a.jpg"]], 2)
        assert bytes_read(*shared.workers) - before >= 2**23
    before = bytes_read(*shared.workers)
    assert library.scan(root, scheduler=shared.address, state=tmp_path / "state").groups
    assert bytes_read(*shared.workers) - before >= 2**23

    elsewhere = dict(AXDUP_SCHEDULER=shared.address, AXDUP_PATH_MAP=f"{root}=/nowhere")
    code, output = project.ax("run", "--quick", "-f", "rehash", AXDUP_INPUT=root, **elsewhere)
    assert (code, "/nowhere/0/a.jpg" in output, "Traceback" in output) == (2, True, False)


def test_a_path_map_leads_to_a_replica_whose_odd_files_are_not_trusted(
    tmp_path, axdup, root, shared
):
    write(root, {f"{folder}/{n:02}.jpg": n for folder in "ab" for n in range(40)})
    replica = shutil.copytree(root, tmp_path / os.fsdecode(b"r\xe9=plica"))
    scan = ["scan", root, "--scheduler", shared.address, "--path-map", f"{root}={replica}"]
    edit_in_place(replica / "a/00.jpg", 5000)
    assert "other bytes" in axdup.refuses(*scan)
    os.utime(replica / "a/00.jpg", (0, 0))
    message = axdup.refuses(*scan)
    assert "worker at tcp://127.0.0.1" in message and "modification time" in message
    assert stored(axdup) == 0

    shutil.copy2(root / "a/00.jpg", replica / "a")
    write(replica, {"a/01.jpg": "other"})  # these two are not among those checked beforehand
    (replica / "a/02.jpg").unlink()
    report = axdup.json(*scan, "--full")
    assert groups_in(report, root) == [[f"a/{n:02}.jpg", f"b/{n:02}.jpg"] for n in range(40)]
    assert "2 reads failed on the cluster" in axdup.err

    edit_in_place(replica / "a/03.jpg")
    again = axdup.json(*scan, "--full", "--rehash")
    assert (again["groups"], "possibly_corrupt" in again) == (report["groups"], False)
    assert "3 reads failed on the cluster" in axdup.err


def test_a_killed_worker_costs_only_time_and_a_new_one_joins_in(axdup, root, cluster):
    pairs = long_work(root, 12)
    doomed, other = cluster.add_worker(), cluster.add_worker()
    scan = axdup.start("scan", root, "--scheduler", cluster.address, "--format", "fdupes")
    wait_for(lambda: min(bytes_read(doomed), bytes_read(other)) > BIG / 2)
    other.send_signal(signal.SIGSTOP)  # so that work is left for the newcomer
    doomed.kill()
    newcomer = cluster.add_worker()
    wait_for(lambda: bytes_read(newcomer) > BIG / 2)
    other.send_signal(signal.SIGCONT)
    out, err = scan.communicate()
    assert (scan.returncode, err) == (0, b"")
    groups = [block.split() for block in out.decode().strip().split("\n\n")]
    assert sorted(sorted(map(os.path.basename, group)) for group in groups) == pairs


def test_a_cluster_that_fails_mid_scan_gives_an_error_and_work_is_kept(
    tmp_path, root, cluster, monkeypatch
):
    def fails(name, victim, how, words):
        axdup = Axdup(tmp_path / name)
        with ThreadPoolExecutor() as thread, monkeypatch.context() as patch:
            scan = thread.submit(library.scan, root, scheduler=cluster.address, state=axdup.state)
            wait_for(lambda: stored(axdup))
            patch.setattr(dask_client, "PATIENCE", 1)
            victim.send_signal(how)
            with pytest.raises(library.AxdupError, match=rf"\A.*{words}.*\Z"):
                scan.result(timeout=30)
        report = axdup.json("scan", root)
        assert groups_in(report, root) == pairs
        assert report["run"]["files_hashed"] < 8

    pairs = long_work(root)
    fails("no workers", cluster.add_worker(), signal.SIGKILL, "has no workers")
    cluster.add_worker()
    fails("silent", cluster.scheduler, signal.SIGSTOP, "Lost the Dask scheduler")
    cluster.scheduler.send_signal(signal.SIGCONT)
    fails("killed", cluster.scheduler, signal.SIGKILL, "Lost the Dask scheduler")


def test_an_unreachable_or_empty_cluster_is_refused(axdup, root, cluster):
    assert 2 * dask_client.PATIENCE < 30
    impatient = "import axdup.runners.dask_client as client\nclient.PATIENCE = 3"
    write(site := root.parent / "site", {"sitecustomize.py": impatient.encode()})
    axdup.environment = {"PYTHONPATH": str(site)}
    expected = {
        f"tcp://127.0.0.1:{free_port()}": b"Cannot reach",
        cluster.address: b"has no workers",
        "nonsense://127.0.0.1:1": b"Cannot reach",
    }
    scans = [
        axdup.start("scan", root, "--scheduler", address, "--state", root.parent / str(number))
        for number, address in enumerate(expected)
    ]
    for scan, words in zip(scans, expected.values(), strict=True):
        out, err = scan.communicate(timeout=30)
        assert (scan.returncode, out, err.count(b"\n"), words in err) == (2, b"", 1, True), err


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("axdup-0.0.1.dist-info/METADATA", "Name: axdup\nVersion: 0.0.1\n", "has axdup 0.0.1"),
        (
            "sitecustomize.py",
            "import sys\nsys.modules.update(pillow_heif=None, av=None)",
            "has other decoders",
        ),
    ],
)
def test_a_worker_with_another_installation_is_named(
    axdup, root, shared, request, file, text, words
):
    write(site := root.parent / "site", {file: text.encode()})
    odd = shared.add_worker(port=(port := free_port()), PYTHONPATH=str(site))
    request.addfinalizer(odd.kill)
    message = axdup.refuses("scan", root, "--similar", "--scheduler", shared.address)
    assert f"tcp://127.0.0.1:{port} {words}" in message
    if file == "sitecustomize.py":
        message = axdup.refuses("scan", root, "--videos", "--scheduler", shared.address)
        assert f"tcp://127.0.0.1:{port} needs the video extra" in message


def test_tls_works_with_dasks_settings_and_refuses_without(tmp_path, axdup, project, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=axdup"]
    subprocess.run([need("openssl"), *request, "-out", cert, "-keyout", key], check=True)
    options = f"--tls-ca-file={cert}", f"--tls-cert={cert}", f"--tls-key={key}"
    files = {"CA_FILE": "cert.pem", "CLIENT__CERT": "cert.pem", "CLIENT__KEY": "key.pem"}
    variables = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": file for name, file in files.items()}
    with Cluster(tmp_path / "dask", *options, protocol="tls") as cluster:
        cluster.add_worker()
        scan = ["scan", root, "--scheduler", cluster.address]
        assert "Cannot reach" in axdup.refuses(*scan)
        axdup.environment = variables
        assert "Cannot read cert.pem" in axdup.refuses(*scan)
        assert "2 copies" in axdup(*scan, cwd=tmp_path)
        assert axdup.err.startswith("Next:")  # or it would say that reads fell to this machine

        variables = {name: tmp_path / file for name, file in variables.items()}
        # Its server has none of the variables.
        assert ax_run(project, root, AXDUP_SCHEDULER=cluster.address, **variables).groups


def test_without_a_scheduler_dask_is_not_imported(tmp_path, axdup, root):
    trap = f"open({str(tmp_path / 'imported')!r}, 'w').close()\nraise ImportError".encode()
    write(tmp_path / "site", {"dask.py": trap, "distributed.py": trap})
    write(root, {"a.jpg": jpeg(1), "b.jpg": jpeg(1)})
    axdup.environment = {"PYTHONPATH": str(tmp_path / "site")}
    assert "2 copies" in axdup("scan", root, "--similar")
    assert not (tmp_path / "imported").exists()
    axdup.refuses("scan", root, "--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert (tmp_path / "imported").exists()


def test_a_bad_path_map_is_refused(axdup, root):
    assert "scheduler" in axdup.refuses("scan", root, "--path-map", f"{root}=/there")
    for text, words in (("a=b", "Not a path map"), ("/no/where=/b", "no such folder")):
        assert words in axdup.refuses("scan", root, "--scheduler=127.0.0.1:1", "--path-map", text)


@given(
    st.lists(st.integers(0, 10**9), max_size=300),
    st.sampled_from([0.2, 1, 30]),
    st.integers(1, 64),
)
def test_batches_cover_every_file_once_and_settle_well_over_100_ms(sizes, slowness, threads):
    batches, taken, durations = Batches(2e-5 + size * 5e-10 for size in sizes), [], []
    while batches:
        taken += sizes[batch := batches.take(threads)]
        durations.append(slowness * sum(2e-5 + size * 5e-10 for size in sizes[batch]))
        batches.learn(batch, durations[-1])
    assert taken == sizes
    assert all(seconds > 0.2 for seconds in durations[3:-1])
