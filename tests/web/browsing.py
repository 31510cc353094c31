"""One lean Chromium for all the tests of the page."""

from contextlib import ExitStack, contextmanager
from functools import cache

from playwright.sync_api import expect, sync_playwright

from tests.support.helpers import need
from tests.support.reviewing import reviewing

expect.set_options(timeout=20_000)

# Even a headless window draws its address bar, in a process that costs more than our page does.
_UNUSED = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("WebUIReloadButton", "SpareRendererForSitePerProcess"),
    # Our list takes the place of Playwright's own.
    *("MediaRouter", "OptimizationHints", "PaintHolding", "Translate", "LensOverlay"),
)
_ARGUMENTS = (
    "--disable-gpu",
    f"--disable-features={','.join(_UNUSED)}",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)

running = ExitStack()


@cache
def _browser():
    program = need("chromium")
    running.callback(_browser.cache_clear)
    chromium = running.enter_context(sync_playwright()).chromium
    return running.enter_context(chromium.launch(executable_path=program, args=_ARGUMENTS))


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
