"""The child that decodes videos: its limits, and what it may open."""

import ctypes
import io
import os
import socketserver
import threading
from contextlib import closing, contextmanager, suppress

import av
import psutil
import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.fs import hashed_reads
from axdup.fs.errors import CHANGED
from axdup.fs.opened import Opened, digest_at
from axdup.media.videos import video_calls
from axdup.media.worker import Decoder, this_thread
from axdup.model.pictures import Failure
from axdup.model.videos import Bars, VideoTraits
from tests.support.helpers import content, write
from tests.support.project import CHECKOUT
from tests.support.videos import clip, remuxed

IN_OPEN = 0x20


@pytest.fixture(scope="module", autouse=True)
def decoder():
    """One that can import the tests' functions."""
    with pytest.MonkeyPatch.context() as patch, closing(Decoder("videos")) as ours:
        patch.setenv("PYTHONPATH", str(CHECKOUT))
        patch.setattr(this_thread, "videos", ours)
        yield ours


@pytest.fixture(scope="module")
def data():
    return clip(1, 1)


def file_with(root, data, name="a.mp4"):
    write(root, {name: data})
    return str(root / name), blake3(data).hexdigest()


def run(function, file, *arguments):
    return video_calls.call(object, f"tests.support.misbehaving:{function}", [file], *arguments)


@pytest.mark.parametrize(
    ("function", "failure"),
    [
        ("hang", Failure("Decoding took over 1 s", lasting=False)),
        ("crash", Failure("The decoder crashed", lasting=False)),
        ("hoard", Failure("Not enough memory to decode it (the limit is 4 GiB)", lasting=False)),
        ("fail", Failure("Cannot be decoded: bad [31mtable", lasting=True)),
    ],
)
def test_a_decoder_that_misbehaves_costs_one_file(root, data, monkeypatch, function, failure):
    file = file_with(root, data)
    with monkeypatch.context() as patch:
        if function == "hang":
            patch.setattr(video_calls, "_SECONDS", 1)
        assert run(function, file) == failure
    assert video_calls.outline(*file).traits.frames == 20


def test_the_time_allowed_grows_with_the_work():
    hour_of_4k = VideoTraits(3840, 2160, 3600, 216_000, "hevc", 2**34, 10, 0, 0, Bars())
    assert (
        60 * 10
        < video_calls.time_to_decode(hour_of_4k, 60)
        < video_calls.time_to_decode(hour_of_4k, 120)
    )
    assert video_calls.time_to_decode(hour_of_4k, 10**6) == video_calls.time_to_decode(
        hour_of_4k, 3600
    )


def test_nothing_is_answered_for_a_file_with_another_digest(root, data):
    path, digest = file_with(root, data)
    changed = Failure(CHANGED, lasting=False)
    assert run("first_byte", (path, digest)) == data[:1]
    assert run("first_byte", (path, "00" * 32)) == changed
    assert run("rewrite", (path, digest), path) == changed
    assert run("first_byte", (path, digest)) == changed
    assert video_calls.outline(path, digest) == changed  # not a lasting failure of that digest


def test_only_a_regular_file_is_opened(root, data):
    path, digest = file_with(root, data)
    os.mkfifo(root / "fifo.mp4")
    os.symlink(path, root / "link.mp4")
    for name, words in ("fifo", "not a regular file"), ("link", "symlink"), ("no", "No such file"):
        failure = video_calls.outline(str(root / f"{name}.mp4"), digest)
        assert words in failure.reason and not failure.lasting


def test_a_file_is_hashed_once_and_as_it_is_read(root, decoder):
    data = clip(2, 1) + (2**23 + 8).to_bytes(4) + b"free" + bytes(2**23)
    file = file_with(root, data)
    video_calls.outline(*file_with(root, clip(1, 1), "warm.mp4"))
    run("first_byte", file_with(root, b"imports the module", "warm.mp4"))
    counts = [psutil.Process(decoder._child.pid).io_counters().read_chars]
    for ask in lambda: video_calls.outline(*file), lambda: run("first_byte", file):
        assert not isinstance(ask(), Failure)
        counts.append(psutil.Process(decoder._child.pid).io_counters().read_chars)
    assert len(data) <= counts[1] - counts[0] < 1.2 * len(data)
    assert counts[2] - counts[1] < 0.1 * len(data)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 1100), st.integers(1, 400)), max_size=8))
def test_reads_in_any_order_give_the_files_digest(tmp_path_factory, reads):
    path, data = tmp_path_factory.getbasetemp() / "reads", content(1, 1000)
    path.write_bytes(data)
    with pytest.MonkeyPatch.context() as patch, Opened(str(path)) as opened:
        patch.setattr(hashed_reads, "_SHORT_GAP", 100)
        raw = hashed_reads.HashedReads(opened)
        reader = io.BufferedReader(raw, 16)
        for offset, count in reads:
            reader.seek(offset)
            assert reader.read(count) == data[offset : offset + count]
        assert raw.digest() == blake3(data).hexdigest()


@contextmanager
def listener():
    """Gives its address, and a list of those who have called."""
    callers = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, who, __: callers.append(who)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", callers
        server.shutdown()


@contextmanager
def watching_opens(path):
    """Gives a function that says whether it has been opened."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(path), IN_OPEN) >= 0
        yield lambda: bool(events.read(4096))


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
CONCAT = "ffconcat version 1.0\nfile {}\n"


@pytest.mark.parametrize(
    ("playlist", "entry"),
    [
        (HLS, "{root}/other.ts"),
        (HLS, "{address}/other.ts"),
        (CONCAT, "other.ts"),
        (CONCAT, "{address}/other.ts"),
    ],
    ids=["hls-file", "hls-address", "concat-file", "concat-address"],
)
def test_a_playlist_named_mp4_opens_nothing_else(root, data, playlist, entry, monkeypatch):
    write(root, {"other.ts": remuxed(data, "ts")})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with listener() as (address, callers), watching_opens(root / "other.ts") as was_opened:
        text = playlist.format(entry.format(root=root, address=address))
        path, _ = file_with(root, text.encode())
        failure = video_calls.outline(path, digest_at(path))
        assert failure == Failure("It is not a video in a known format, or it is damaged", True)
        assert not callers and not was_opened()

        # An FFmpeg that is allowed to would follow it, and we would notice.
        options = {"protocol_whitelist": "file,http,tcp", "safe": "0"}
        with suppress(av.FFmpegError):
            av.open(path, format="hls" if playlist == HLS else "concat", options=options).close()
        assert callers or was_opened()
