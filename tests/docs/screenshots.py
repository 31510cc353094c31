"""Take the guide's pictures again: `python -m tests.docs.screenshots`."""

import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.chromium import browser_page
from tests.support.project import BIN, CHECKOUT

PICTURES = CHECKOUT / "docs/pictures"
_SHOW_AS_HOME = """home => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
  for (let text; (text = texts.nextNode()); ) text.data = text.data.replace(home, "/home/you")
}"""


def take(page, home, name):
    page.wait_for_timeout(2000)  # for the previews and the totals
    page.evaluate(_SHOW_AS_HOME, str(home))
    page.screenshot(path=PICTURES / name)


def main(home):
    def axdup(*arguments):
        return [BIN / "axdup", *arguments, "--state", home / "state"]

    archive, laptop = home / "Archive", home / "laptop"
    shutil.copytree(CHECKOUT / "examples", laptop, ignore=shutil.ignore_patterns("*.py*", "*.txt"))
    subprocess.run(axdup("import", laptop, "--into", archive, "--apply"), check=True)
    subprocess.run(axdup("scan", archive, "--similar"), check=True)
    with subprocess.Popen(axdup("review", "--no-browser"), stdout=subprocess.PIPE) as review:
        try:
            with browser_page(viewport={"width": 1200, "height": 760}) as page:
                page.goto(review.stdout.readline().decode().strip())
                page.wait_for_selector("#groups img")
                take(page, home, "review.png")
                page.locator("#groups img").nth(1).click()
                page.get_by_role("button", name="Side by side").click()
                take(page, home, "large-view.png")
        finally:
            review.send_signal(signal.SIGINT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
