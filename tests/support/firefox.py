"""Firefox, driven by Mozilla's own client, since Playwright drives only its own build of it."""

from contextlib import contextmanager, suppress

from marionette_driver.errors import StaleElementException
from marionette_driver.marionette import Marionette

from tests.support.helpers import need, wait_for

# The client switches off Firefox's services. With these, none that it missed can find its host.
_OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
# It would start several processes that no page of ours needs.
_LEAN = {
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "media.rdd-process.enabled": False,
    "layers.gpu-process.enabled": False,
    "browser.tabs.remote.separatePrivilegedMozillaWebContentProcess": False,
    "browser.newtabpage.enabled": False,
    "browser.translations.enable": False,
    "browser.cache.disk.enable": False,
    "places.history.enabled": False,
    # Nor does anything run for long enough to repay compiling it, or collecting its garbage.
    "javascript.options.ion": False,
    "javascript.options.baselinejit": False,
    "javascript.options.mem.gc_allocation_threshold_mb": 500,
    "javascript.options.compact_on_user_inactive": False,
    "layout.frame_rate": 10,
    "ui.prefersReducedMotion": 1,
}

# The page does the polling, since each command passes through two processes of Firefox's.
_ONCE_SHOWN = """const [selector, text, resolve] = arguments;
(function look() {
  const found = [...document.querySelectorAll(selector)]
    .find((element) => element.checkVisibility() && element.textContent.includes(text));
  found ? resolve(found) : setTimeout(look, 50);
})();"""


class Firefox:
    def __init__(self, client):
        self.client = client

    def wait(self, selector, text=""):
        return self.client.execute_async_script(_ONCE_SHOWN, [selector, text], new_sandbox=False)

    def click(self, selector, text=""):
        def clicked():
            with suppress(StaleElementException):  # the page drew it anew meanwhile
                self.wait(selector, text).click()
                return True

        wait_for(clicked)


@contextmanager
def firefox(address, folder):
    client = Marionette(
        bin=need("firefox-esr"),
        port=0,
        headless=True,
        prefs=_OFFLINE | _LEAN,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        client.start_session()
        client.navigate(address)
        yield Firefox(client)
    finally:
        client.cleanup()
