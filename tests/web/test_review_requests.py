"""A bad request is refused with its reason, and a request that fails leaves the page usable."""

import http.client
import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.helpers import Axdup, write
from tests.support.reviewing import reviewing
from tests.support.unscanned import all_copies, report_file
from tests.web.browsing import page_of

BULK = {"action": "accept", "filters": {}, "folder": "", "override": False}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    root = tmp_path_factory.mktemp("requests") / "files"
    write(root, {f"{folder}/{n}.mov": n for folder in "ab" for n in (1, 2)})
    report = report_file(root, *all_copies(root))
    with reviewing(Axdup(root.parent / "state"), "--no-browser", "--report", report) as running:
        yield running


def status_of(review, path, body):
    headers = {"Origin": f"http://{review.host}", "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(review.host)) as connection:
        connection.request("POST", review.base + path, body, headers)
        response = connection.getresponse()
        assert json.load(response)["error"]
        return response.status


def test_a_body_that_is_too_deep_or_no_object_or_no_text_gets_400(review):
    [key, _] = review.get("ids")["keys"]
    deep = "[" * 40_000 + "]" * 40_000
    for path in f"keeper/{key}/1", "take-back", "carry", "bulk/preview", "work/undo":
        for body in deep, f'{{"seen": {deep}}}', "", "{", "[]", '{"name": "\\ud800"}', b"\xff":
            assert status_of(review, path, body) == 400, (path, body[:20])


def test_a_field_or_a_filter_that_makes_no_sense_gets_400(review):
    [key, _] = review.get("ids")["keys"]
    review.post(f"keeper/{key}/1", 400, seen=[[]])
    for wrong in {"action": "x"}, {"action": "prefer"}, {"filters": {"order": "x"}}, {"folder": 1}:
        review.post("bulk/preview", 400, **BULK | wrong)
    queries = "order=x", "path=%ff", f"path={'a' * 9000}", "start=-1"
    for path in (*(f"ids?{query}" for query in queries), f"groups?ids={key}.-1"):
        assert review.request("GET", path)[0] == 400, path[:30]


def test_a_filter_or_a_part_of_the_list_that_fails_says_why_and_can_be_tried_again(review):
    with page_of(review) as page:
        groups = page.locator(".group")
        page.fill("#path", "a" * 9000)
        expect(page.locator("#empty")).to_contain_text("at most 8,192 characters")
        expect(page.locator("#groups")).to_have_attribute("aria-busy", "false")
        expect(groups).to_have_count(0)
        page.get_by_text("Clear the filters").click()
        expect(groups).to_have_count(2)

        page.route("**/groups?*", lambda route: route.fulfill(status=503, body="no JSON"), times=1)
        page.fill("#path", "1.mov")
        expect(page.locator("#groups")).to_contain_text("The request failed: Service Unavailable")
        page.get_by_text("Try again").click()
        expect(groups).to_have_count(1)

        page.goto(f"{review.address}?order=x")
        expect(page.locator("#empty")).to_contain_text("The order must be")
        page.get_by_text("Try again").click()
        expect(groups).to_have_count(2)
