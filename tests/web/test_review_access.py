"""The review lets no one else in, and serves nothing but what it made itself."""

import io
import socket

import psutil
import pytest
from blake3 import blake3
from PIL import Image

from tests.support.helpers import Axdup, wait_for, write
from tests.support.reviewing import jpeg, reviewing

PHOTO = jpeg(1, comment=b"secret comment") + b"secret trailer"
KEY, DRAWING = (f"copies-{blake3(data).hexdigest()}" for data in (PHOTO, b"<svg/>"))
READS = (
    f"static/main.js overview ids groups?ids={KEY}.9 facts/{KEY}/0 image/{KEY}/0/small"
    f" folders/{KEY}/0 plan plan/progress work history quarantine status"
)
WRITES = (
    f"keeper/{KEY}/1 toggle/{KEY}/1 distinct/{KEY}/0 reset/{KEY}/0"
    " bulk take-back work/apply work/undo work/purge work/bring-back refresh"
)
BODY = {"seen": [0, 1]}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    write(
        folder,
        {"p/a/1.jpg": PHOTO, "p/b/1.jpg": PHOTO, "p/a/2.svg": b"<svg/>", "p/b/2.svg": b"<svg/>"},
    )
    axdup = Axdup(folder / "state")
    axdup("scan", folder / "p", "--all-files")
    with reviewing(axdup) as running:
        yield running


def test_it_listens_on_loopback_only(review):
    listening = [c for c in psutil.net_connections() if c.status == "LISTEN"]
    assert [c.laddr.ip for c in listening if c.laddr.port == review.port] == ["127.0.0.1"]


def test_every_route_needs_the_token(review):
    for path in "", *READS.split():
        assert review.request("GET", path)[0] == 200
    for base in "/", "/wrong/", "/%C3%A5/", f"{review.base[:-2]}/", f"{review.base[:-1]}x/":
        for path in "", *READS.split(), *WRITES.split():
            status, _, body = review.request("POST" if path in WRITES else "GET", path, BODY, base)
            assert (status, review.base[1:-1].encode() in body) == (403, False)
    assert review.get("overview")["decided"] == 0


def test_only_local_host_names_are_served_on_any_port_of_a_tunnel(review):
    for host in "evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "":
        assert review.request("GET", "overview", Host=host)[0] == 403
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert review.request("POST", "refresh", {}, **tunnel)[0] == 200


def test_writes_need_the_pages_own_origin_and_a_post(review):
    for path in WRITES.split():
        for origin in None, "null", "http://evil.example", "http://127.0.0.1:9":
            assert review.request("POST", path, BODY, Origin=origin)[0] == 403
        assert review.request("GET", path)[0] == 405
    assert review.get("overview")["decided"] == 0


def test_every_answer_has_a_strict_policy(review):
    for path, base in ("", None), (f"image/{KEY}/0/small", None), ("nothing", None), ("", "/"):
        headers = review.request("GET", path, base=base)[1]
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_files_are_served_by_id_and_only_as_new_images(review):
    for size in "small", "large", "full":
        _, headers, body = review.request("GET", f"image/{KEY}/1/{size}")
        assert (headers["Content-Type"], b"secret" in body) == ("image/jpeg", False)
        assert Image.open(io.BytesIO(body)).size == (480, 320)
    folder = review.files("exact")["a/1.jpg"][1]["folder"]
    for path in (
        *(f"image/{DRAWING}/0/small", "image/copies-0/0/small", "image/0/0/small"),
        *(f"image/{KEY}/2/small", f"image/{KEY}/-1/small", f"image/{KEY}/0/raw"),
        *(f"image/{folder}/1.jpg", "static/../app.py", "static/..%2fapp.py"),
    ):
        assert review.request("GET", path)[0] == 404


def test_malformed_requests_are_refused(review):
    for body in None, [], {}, {"seen": "x"}, {"seen": [9]}, {"seen": [[]]}:
        assert review.request("POST", f"keeper/{KEY}/1", body)[0] in (400, 404)
    for query in "", "ids=x", f"ids={KEY}", "ids=9.9":
        assert review.request("GET", f"groups?{query}")[0] in (400, 404)


def test_the_browser_gets_an_address_that_works_once(axdup, root, tmp_path):
    axdup("scan", root)
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\necho "$1" > {seen}\n')
    browser.chmod(0o755)
    axdup.environment = {"DISPLAY": ":99", "BROWSER": str(browser)}
    with reviewing(axdup, "--port", "0") as review:
        ticket = wait_for(lambda: seen.exists() and seen.read_text()).strip().rpartition("/")[2]
        assert ticket not in review.base
        assert review.request("GET", ticket, base="/")[1]["Location"] == review.base
        assert review.request("GET", ticket, base="/")[0] == 403


def test_what_stops_a_review_is_said_in_a_line(axdup, root):
    assert "no scan yet" in axdup.refuses("review")
    assert "No such file" in axdup.refuses("review", "--report", root / "none.json")
    axdup("scan", root)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in axdup.refuses("review", "--port", taken.getsockname()[1])
