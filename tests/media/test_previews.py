"""The cache of previews, and the process that decodes them."""

import io
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import diskcache
import psutil
import pytest
from blake3 import blake3

from axdup.media import worker
from axdup.media.pictures import picture_calls
from axdup.media.previews import Previews
from axdup.model.pictures import Failure, Fingerprint, Preview
from tests.support.pictures import picture


def photo(root, seed):
    """Its digest, the size to ask for, and its paths."""
    buffer = io.BytesIO()
    picture(seed).save(buffer, "JPEG")
    (root / f"{seed}.jpg").write_bytes(buffer.getvalue())
    return blake3(buffer.getvalue()).hexdigest(), "small", [str(root / f"{seed}.jpg")]


def test_the_cache_drops_the_previews_that_were_used_longest_ago(tmp_path, root):
    photos = [photo(root, seed) for seed in range(40)]
    previews, made = Previews(str(tmp_path), limit=700_000), []
    for digest, size, paths in photos:
        made.append(previews.make(digest, size, paths))
        assert previews.cached(photos[0][0], size) == made[0]
    assert sum(len(preview.jpeg) for preview in made) > 900_000
    cached = [previews.cached(digest, size) for digest, size, _ in photos]
    assert (cached[1], cached[-1]) == (None, made[-1])
    assert sum(len(preview.jpeg) for preview in cached if preview) < 700_000


def test_only_a_lasting_failure_is_cached(tmp_path, root):
    (root / "a.jpg").write_bytes(b"no picture")
    previews, digest = Previews(str(tmp_path)), blake3(b"no picture").hexdigest()
    failure = previews.make(digest, "small", [str(root / "a.jpg")])
    assert failure.lasting and previews.cached(digest, "small") == failure
    assert "Changed" in previews.make("0" * 64, "small", [str(root / "a.jpg")]).reason
    assert previews.cached("0" * 64, "small") is None


def test_a_damaged_cache_costs_only_time(tmp_path, root):
    (tmp_path / "previews").mkdir()
    (tmp_path / "previews/cache.db").write_bytes(b"damaged" * 1000)
    previews, (digest, size, paths) = Previews(str(tmp_path)), photo(root, 1)
    assert isinstance(previews.make(digest, size, paths), Preview)
    assert previews.cached(digest, size) is None


class Loud:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded",)


@pytest.mark.parametrize("entry", [Loud(), b"\x94\xc4\xff torn"])
def test_an_entry_that_is_not_ours_is_a_miss(tmp_path, root, entry):
    previews, (digest, size, paths) = Previews(str(tmp_path)), photo(root, 1)
    previews.make(digest, size, paths)
    with diskcache.Cache(tmp_path / "previews") as cache:
        (key,) = cache
        cache[key] = entry
    assert previews.cached(digest, size) is None


@pytest.mark.usefixtures("real_decoders")
def test_a_decoder_that_hangs_is_ended_and_costs_one_file(root, monkeypatch):
    digest, _, (path,) = photo(root, 1)
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        fingerprint = pool.submit(picture_calls.fingerprint, path, digest).result()
        (child,) = set(psutil.Process().children()) - before
        child.suspend()
        with monkeypatch.context() as patch:
            patch.setattr(worker, "_SECONDS", 0.1)
            failure = pool.submit(picture_calls.fingerprint, path, digest).result()
        assert failure == Failure("Decoding took over 0.1 s", lasting=False)
        assert not child.is_running()
        assert pool.submit(picture_calls.fingerprint, path, digest).result() == fingerprint


def test_an_interrupted_request_leaves_no_answer_for_the_next(root, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    (first, _, (one,)), (second, _, (other,)) = photo(root, 1), photo(root, 2)
    expected = picture_calls.fingerprint(other, second)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(worker, "select", SimpleNamespace(poll=interrupt))
        picture_calls.fingerprint(one, first)
    assert picture_calls.fingerprint(other, second) == expected


def test_a_daemonic_process_such_as_a_dask_worker_can_decode(root):
    digest, _, (path,) = photo(root, 1)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert isinstance(pool.apply(picture_calls.fingerprint, (path, digest)), Fingerprint)
