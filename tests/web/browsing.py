"""One lean Chromium for all the tests of the page."""

from contextlib import ExitStack, contextmanager
from functools import cache

from playwright.sync_api import expect

from tests.support.chromium import chromium
from tests.support.reviewing import reviewing

expect.set_options(timeout=20_000)

running = ExitStack()


@cache
def _browser():
    running.callback(_browser.cache_clear)
    return running.enter_context(chromium())


@cache
def _usual_context():
    """Its pages share a renderer. Each review has its own port, so they share nothing stored."""
    running.callback(_usual_context.cache_clear)
    context = running.enter_context(_browser().new_context())
    context.new_page()  # or the renderer would end with each test
    return context


@contextmanager
def page_of(review, *, may_fail=False, **context):
    """The page. It must raise no error, break no policy and ask for nothing from elsewhere."""
    problems = []
    with _browser().new_page(**context) if context else _usual_context().new_page() as page:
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
