"""The main paths in Firefox and on a phone, and every screen through axe-core."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.firefox import firefox
from tests.support.helpers import Axdup, settle, snapshot
from tests.support.project import BIN
from tests.support.reviewing import reviewing
from tests.web.browsing import page_of

EXAMPLES = Path(__file__).parents[2] / "examples"
AXE = BIN.parent / "node_modules/axe-core/axe.min.js"  # where .ci/run installs it
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

_AUDIT = """async (rules) => {
  const within = document.querySelector("dialog[open]") ?? document;
  // The rules whose findings are not serious are left out.
  const slight = axe._audit.rules.filter(({ impact }) => ["minor", "moderate"].includes(impact));
  const { violations } = await axe.run(within, {
    runOnly: rules ?? undefined,
    rules: Object.fromEntries(slight.map(({ id }) => [id, { enabled: false }])),
    resultTypes: ["violations"],
    selectors: false,
  });
  return violations
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""

# On a busy machine an audit can outlast the ten seconds for which a toast offers to take back.
_LASTING_TOAST = """() => {
  const real = setTimeout;
  window.setTimeout = (action, delay) => real(action, delay === 10000 ? 1e6 : delay);
}"""


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everywhere")
    root = shutil.copytree(EXAMPLES, folder / "photos")
    settle()
    axdup = Axdup(folder / "state")
    axdup("scan", root, "--similar")
    with reviewing(axdup) as review:
        yield review, root


class Person:
    """Taps or clicks in Chromium, and has the methods of `Firefox`."""

    def __init__(self, page, touch=False):
        self.page, self.touch = page, touch

    def _first_shown(self, selector, text):
        return self.page.locator(selector, has_text=text).filter(visible=True).first

    def wait(self, selector, text=""):
        self._first_shown(selector, text).wait_for()

    def click(self, selector, text=""):
        element = self._first_shown(selector, text)
        element.tap() if self.touch else element.click()


def main_paths(person, root, look=lambda screen: None, *, narrow=False):
    """Leaves the files and the choices as it found them. `look` is called on each screen."""
    before = snapshot(root)
    confirm = "#dialog .primary:enabled"
    person.wait(".headline", "can be freed")  # until then the page may shift under a finger
    person.wait(".thumb img")
    person.click(".group button", "Not duplicates")
    person.wait(".group .tag", "Not duplicates")
    look("list")
    person.click(".group button", "Reset")

    person.click(".thumb:has(img)")
    person.wait("#stage img")
    person.click("#viewer-tabs button:nth-child(2)")
    person.wait("#viewer-tabs button:nth-child(2)[aria-current=true]")
    look("large view")
    person.click("#viewer-close")

    if narrow:
        person.click("#show-tools")
        look("tools")
    person.click("[name=accept-exact]")
    person.wait(confirm, "Accept")
    look("bulk")
    person.click(confirm)
    person.wait("#toast", "Accept the suggestions")
    look("toast")
    person.click("#toast button", "Take back")
    person.wait(".headline", "0 of")

    for button, confirmation, outcome, files in (
        ("#clean", "Move to quarantine", "Moved 5 files", len(before) - 5),
        ("#undo", "Bring back", "Restored 5 files", len(before)),
    ):
        person.click(button)
        person.wait(confirm, confirmation)
        look(confirmation)
        person.click(confirm)
        person.wait("#dialog p", outcome)
        look(outcome)
        assert len([name for name in snapshot(root) if ".axdup" not in name]) == files
        person.click("#dialog button", "Close")
        if button == "#clean":
            look("cleaned list")
            for view, sign in ("quarantine", ".set-aside img"), ("status", ".to-do"):
                person.click(f"#show-{view}")
                person.wait(f"#dialog {sign}")
                look(view)
                person.click("#dialog button", "Close")
    assert snapshot(root) == before

    person.click("#history")
    person.wait("#dialog .history")
    look("history")
    person.click("#dialog button", "Close")


def test_the_main_paths_work_in_firefox(scanned, tmp_path):
    review, root = scanned
    with firefox(review.address, tmp_path) as person:
        main_paths(person, root)


def test_the_main_paths_work_by_touch_and_fit_a_phone(scanned):
    review, root = scanned
    widest = """Math.max(...[document.documentElement, ...document.querySelectorAll("dialog[open]")]
      .map((element) => element.scrollWidth))"""

    def fits(screen):
        assert page.evaluate(widest) == PHONE["viewport"]["width"], screen

    with page_of(review, **PHONE) as page:
        main_paths(Person(page, touch=True), root, fits, narrow=True)


def test_axe_finds_nothing_serious_on_any_screen_light_or_dark(scanned):
    if not AXE.exists():
        assert not os.environ.get("CI"), "CI must install axe-core"
        pytest.skip("needs axe-core")
    review, root = scanned
    findings = []

    def audit(screen):
        # Only the colours differ in the dark.
        for scheme, rules in (("light", None), ("dark", ["color-contrast"])):
            page.emulate_media(color_scheme=scheme)
            findings.extend(f"{screen}, {scheme}: {text}" for text in page.evaluate(_AUDIT, rules))

    with page_of(review) as page:
        person = Person(page)
        page.evaluate(AXE.read_text())
        page.evaluate(_LASTING_TOAST)
        main_paths(person, root, audit)
        for opener, sign, screen in (
            ("#show-keys", "#dialog .keys", "keys"),
            ("#log button:last-child", "#dialog .steps", "recent choices"),
            ("[name^=folder-]", "#dialog .bulk-preview[aria-busy=false]", "prefer"),
        ):
            person.click(opener)
            person.wait(sign)
            audit(screen)
            page.keyboard.press("Escape")
        assert not findings, "\n".join(findings)
        page.evaluate("document.getElementById('clean').textContent = ''")
        assert page.evaluate(_AUDIT, ["button-name"]), "the audit must notice a nameless button"
