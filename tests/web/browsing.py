"""One lean Chromium for all the tests of the page."""

from contextlib import ExitStack, contextmanager
from functools import cache

from playwright.sync_api import expect

from tests.support.helpers import chromium
from tests.support.reviewing import reviewing

expect.set_options(timeout=20_000)

running = ExitStack()


@cache
def _browser():
    running.callback(_browser.cache_clear)
    return running.enter_context(chromium())


@contextmanager
def page_of(review, *, may_fail=False, **context):
    """The page. It must raise no error, break no policy and ask for nothing from elsewhere."""
    with _browser().new_context(**context) as own:
        page, problems = own.new_page(), []
        page.on("pageerror", lambda error: may_fail or problems.append(error))
        page.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
        page.on("request", lambda r: r.url.startswith(review.address) or problems.append(r.url))
        page.goto(review.address)
        yield page
        assert problems == []


@contextmanager
def opened(axdup, *arguments, **context):
    with reviewing(axdup, "--no-browser", *arguments) as review, page_of(review, **context) as page:
        yield page
