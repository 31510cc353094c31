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
    "layout.frame_rate": 10,
    "ui.prefersReducedMotion": 1,
}

_SHOWN = """return [...document.querySelectorAll(arguments[0])]
  .filter((element) => element.checkVisibility() && element.textContent.includes(arguments[1]))"""


class Firefox:
    def __init__(self, client):
        self.client = client

    def shown(self, selector, text=""):
        return self.client.execute_script(_SHOWN, [selector, text])

    def wait(self, selector, text=""):
        return wait_for(lambda: self.shown(selector, text), seconds=30)[0]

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
