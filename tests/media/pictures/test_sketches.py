"""Embedded thumbnails, and the one read that gives a picture's digest and its fingerprint."""

import io
import os
from collections import Counter
from functools import cache

import psutil
import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps

from axdup.catalogue.picture_store import PictureStore
from axdup.match.pictures.picture_matcher import Verifier
from axdup.match.pictures.verify import examine
from axdup.match.versions import Notes
from axdup.media import worker
from axdup.media.pictures.fingerprint import fingerprint, sketch
from axdup.model.keeper import Content, Copy
from axdup.model.pictures import Seen
from axdup.model.settings import Settings
from axdup.scanning.survey import survey_here
from axdup.scanning.walk import walk
from tests.match.test_similar import encoded, exif, kinds, similar
from tests.support.cameras import jpeg, shot, thumbnail_of, with_exif
from tests.support.helpers import ax_run, write
from tests.support.pictures import picture

SIZE = (1260, 840)


@cache
def large(seed, size=SIZE):
    return picture(seed).resize(size)


PHOTO = large(1)
SHOT = shot(PHOTO)


def digest_of(data):
    return blake3(data).hexdigest()


def assert_sketch_shows_the_picture(data):
    found, real = sketch(data).fingerprint, fingerprint(data, "x")
    assert found.traits == real.traits
    assert examine(found, real).correlation > 0.95
    assert sum(abs(a - b) for a, b in zip(found.grey, real.grey, strict=True)) < 5 * len(real.grey)


@pytest.mark.parametrize("size", [SIZE, (1200, 900), (1600, 900), (1024, 1024)])
def test_a_sketch_leaves_out_the_black_bars(size):
    assert_sketch_shows_the_picture(shot(large(1, size)))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_sketch_is_turned_as_its_picture_is(orientation):
    assert_sketch_shows_the_picture(shot(PHOTO, orientation=orientation))


def test_a_heic_is_sketched_only_if_it_has_a_thumbnail():
    options = {"exif": exif(orientation=6)}
    assert_sketch_shows_the_picture(encoded(PHOTO, "HEIF", thumbnails=[384], **options))
    assert sketch(encoded(PHOTO, "HEIF", **options)) is None


def pasted(box, other=None):
    image = PHOTO.copy()
    image.paste((other or large(3)).crop(box), box)
    return shot(image, PHOTO)


@pytest.mark.parametrize(
    "options", [{"subsampling": 0}, {"subsampling": 1}, {"restart_marker_blocks": 20}]
)
def test_a_thumbnail_is_checked_however_the_rows_are_stored(options):
    for image, is_trusted in (PHOTO, True), (Image.open(io.BytesIO(DOUBTFUL["middle"]())), False):
        data = with_exif(encoded(image, quality=90, **options), SIZE, thumbnail_of(PHOTO))
        assert (sketch(data + bytes(200_000)) is not None) == is_trusted


DOUBTFUL = {
    "lower half": lambda: pasted((0, 420, *SIZE)),
    "middle": lambda: pasted((300, 250, 960, 590)),
    "a plain band": lambda: pasted((0, 300, SIZE[0], 520), Image.new("RGB", SIZE, "grey")),
    "another picture": lambda: shot(large(2), PHOTO),
    "cropped": lambda: shot(PHOTO.resize(SIZE, box=(126, 84, 1134, 756)), PHOTO),
    "mirrored": lambda: shot(ImageOps.mirror(PHOTO), PHOTO),
    "brighter": lambda: shot(ImageEnhance.Brightness(PHOTO).enhance(1.2), PHOTO),
    "made grey": lambda: shot(PHOTO.convert("L").convert("RGB"), PHOTO),
    "framed": lambda: shot(ImageOps.expand(PHOTO, 90, "white")),
    "resized": lambda: with_exif(jpeg(PHOTO), (2520, 1680), thumbnail_of(PHOTO)),
    "from an editor": lambda: with_exif(jpeg(PHOTO), SIZE, thumbnail_of(PHOTO), software="GIMP 3"),
    "progressive": lambda: with_exif(encoded(PHOTO, progressive=True), SIZE, thumbnail_of(PHOTO)),
    "cut short": lambda: SHOT[:-5000],
    "with a damaged thumbnail": lambda: with_exif(jpeg(PHOTO), SIZE, thumbnail_of(PHOTO)[:900]),
    "without a thumbnail": lambda: with_exif(jpeg(PHOTO), SIZE),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_thumbnail_is_refused(name):
    assert sketch(DOUBTFUL[name]()) is None


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=60)
@given(st.integers(2, 400), st.integers(0, 255))
def test_damaged_metadata_never_gives_a_sketch_of_another_size(place, value):
    data = SHOT[:place] + bytes([value]) + SHOT[place + 1 :]
    if found := sketch(data):
        traits = found.fingerprint.traits
        assert (traits.width, traits.height) == ImageOps.exif_transpose(
            Image.open(io.BytesIO(data))
        ).size


def test_thumbnails_find_pairs_and_an_old_one_hides_none(axdup, project, root):
    painted_over = pasted((0, 100, *SIZE))
    files = {
        "a.jpg": SHOT,
        "a-sent.jpg": jpeg(picture(1)),
        "a-painted-over.jpg": painted_over,
        "a-painted-over-sent.jpg": jpeg(Image.open(io.BytesIO(painted_over)).reduce(2)),
        "b.jpg": shot(large(2), PHOTO),
        "b-sent.jpg": jpeg(picture(2)),
        "c.jpg": shot(large(4), orientation=6),
        "c-retagged.jpg": with_exif(jpeg(large(4)), SIZE, thumbnail_of(large(4)), 6, "Other 2"),
        "alone.jpg": shot(large(5)),
    }
    report = similar(axdup, root, files)
    assert {
        frozenset([keeper, *others]): [*others.values()] for keeper, others in kinds(report).items()
    } == {
        frozenset(["a.jpg", "a-sent.jpg"]): ["same-photo"],
        frozenset(["a-painted-over.jpg", "a-painted-over-sent.jpg"]): ["same-photo"],
        frozenset(["b.jpg", "b-sent.jpg"]): ["same-photo"],
        frozenset(["c.jpg", "c-retagged.jpg"]): ["same-pixels"],
    }
    assert ax_run(project, root, "similar").report["groups"] == report["groups"]


def test_a_picture_that_is_damaged_behind_its_thumbnail_is_listed(axdup, root):
    broken = SHOT[:-5000] + b"\xff\xc4\x00\x03\xff" + SHOT[-5000:]
    assert sketch(broken)
    files = {"broken.jpg": broken, "sent.jpg": jpeg(picture(1))}
    for added in files, {"other.jpg": jpeg(picture(2))}:
        report = similar(axdup, root, added, expect=3)
        assert [os.path.basename(item["path"]) for item in report["skipped"]] == ["broken.jpg"]
        assert not report["groups"]


def test_sketches_dismiss_a_pair_unread_but_confirm_none(tmp_path):
    files = {"a": SHOT, "b": shot(large(2)), "like-a": shot(PHOTO, orientation=3)}
    a, b, like_a = (
        Content(digest_of(data), len(data), Copy(str(tmp_path / name), 0), frozenset())
        for name, data in files.items()
    )
    with PictureStore(str(tmp_path)) as store:
        store.add_all({digest_of(data): Seen(sketch(data)) for data in files.values()})
        verifier = Verifier(store, notes := Notes())
        assert (verifier.verify(a, b), notes.skipped, notes.reusable) == (None, set(), True)
        assert (verifier.verify(a, like_a), notes.reusable) == (None, False)
        write(tmp_path, files)
        verifier = Verifier(store, notes := Notes())
        assert verifier.verify(a, b) is None
        assert verifier.verify(a, like_a).kind == "same-photo"
        assert notes.verified == 1


def surveyed(root, workdir):
    return survey_here(Settings(roots=(str(root),), similar=True), str(workdir))


def task(request):
    return request.function.rpartition(":")[2]


def spy(monkeypatch, after=lambda _decoder, _request: None):
    requests, ask = [], worker.Decoder.ask

    def asking(decoder, request):
        requests.append(request)
        answer = ask(decoder, request)
        after(decoder, request)
        return answer

    monkeypatch.setattr(worker.Decoder, "ask", asking)
    return requests


@pytest.mark.usefixtures("real_decoders")
def test_a_new_picture_is_read_once_and_its_copies_are_not_decoded(root, tmp_path, monkeypatch):
    files = {f"{n}.jpg": SHOT for n in range(5)} | {"plain.jpg": jpeg(large(2))}
    write(root, files)

    def remove_once_read(_decoder, request):
        if task(request) == "load_all":
            for path in request.arguments[0]:
                os.remove(path)

    requests = spy(monkeypatch, remove_once_read)
    before = set(psutil.Process().children())
    found = surveyed(root, tmp_path)
    assert set(psutil.Process().children()) == before
    asked = Counter(task(request) for request in requests for _ in request.arguments[0])
    assert asked == {"load_all": 6, "glance_at_all": 2}
    assert [d.hex() for d in found.hashed.rows["digest"].tolist()] == [
        *map(digest_of, files.values())
    ]
    assert found.tally.files_hashed == len(files)
    assert not found.tally.skipped
    with PictureStore(str(tmp_path)) as store:
        assert store.sketch(digest_of(SHOT)) and not store.decoded(digest_of(SHOT))
        assert store.decoded(digest_of(files["plain.jpg"]))


def test_a_stored_fingerprint_is_not_replaced_by_a_sketch(root, tmp_path, monkeypatch):
    write(root, {"a.jpg": SHOT})
    with PictureStore(str(tmp_path)) as store:
        store.add(digest_of(SHOT), fingerprint(SHOT, "a.jpg"))
    requests = spy(monkeypatch)
    surveyed(root, tmp_path)
    assert [task(request) for request in requests] == ["load_all"]


def test_a_picture_that_changes_after_the_walk_gets_no_digest(root, tmp_path):
    write(root, {"a.jpg": SHOT})
    settings = Settings(roots=(str(root),), similar=True)
    walked = walk(settings)
    (root / "a.jpg").write_bytes(SHOT + b"more")
    found = survey_here(settings, str(tmp_path), walked)
    assert [item.path for item in found.tally.skipped] == [str(root / "a.jpg")]
    assert not found.hashed.have("digest").any()


def test_a_decoder_that_dies_while_hashing_costs_no_digest(root, tmp_path, monkeypatch):
    files = {f"{n:02}.jpg": jpeg(picture(n, 96, 64)) for n in range(40)}
    write(root, files)
    ask, lost = worker.Decoder.ask, set()

    def crashing(decoder, request):
        is_loading, batch = task(request) == "load_all", request.arguments[0]
        names = {os.path.basename(os.fsdecode(x) if is_loading else x[0]) for x in batch}
        if ("03.jpg" if is_loading else "17.jpg") in names:
            lost.update(names)
            request = request._replace(files=None)  # which the child dies of
        return ask(decoder, request)

    monkeypatch.setattr(worker.Decoder, "ask", crashing)
    found = surveyed(root, tmp_path)
    digests = [*map(digest_of, files.values())]
    assert [digest.hex() for digest in found.hashed.rows["digest"].tolist()] == digests
    with PictureStore(str(tmp_path)) as store:
        left = store.untried(digests)  # to the fingerprint step, which asks for one at a time
    assert left == {digest_of(files[name]) for name in lost}
    assert {"03.jpg", "17.jpg"} <= lost < set(files)


def test_a_picture_that_cannot_be_decoded_costs_its_batch_nothing(root, tmp_path):
    files = {f"{n:02}.jpg": jpeg(picture(n, 96, 64)) for n in range(40)} | {"01.jpg": b"\xff\xd8!"}
    write(root, files)
    assert surveyed(root, tmp_path).hashed.have("digest").all()
    with PictureStore(str(tmp_path)) as store:
        assert store.untried([*map(digest_of, files.values())]) == {digest_of(files["01.jpg"])}
