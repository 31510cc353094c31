"""Chromium's headless shell, which has the engine without the window and its services."""

from contextlib import contextmanager

from tests.support.helpers import need

_ARGUMENTS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    # Starting a process, emulating a GPU and optimising scripts each cost more than our page does.
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--renderer-process-limit=1",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--js-flags=--max-opt=1",
)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = need("chromium-headless-shell")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_ARGUMENTS) as browser,
    ):
        yield browser


@contextmanager
def browser_page(**context):
    with chromium() as browser:
        yield browser.new_context(**context).new_page()
