"""Read the manual's pages: their examples, links and headings.

An example that cannot run in a test has `<!-- not run: why -->` on the line above it.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.project import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
GUIDE = CHECKOUT / "docs/guide.md"
RUNNABLE = ("sh", "console", "python")

_BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# A command ends with its line, unless a double quote is still open.
_COMMAND = r'(?:[^"\n]|"[^"]*")+'


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    runs: bool

    def commands(self):
        """Each command, with the output that the page shows for it, or None."""
        if self.language == "sh":
            return [(command, None) for command in re.findall(_COMMAND, self.text)]
        if self.language == "console":
            return re.findall(rf"^\$ ({_COMMAND})\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)
        return []


def blocks(page: Path):
    return _blocks_in(page.read_text())


def _blocks_in(text):
    found = _BLOCK.findall(text)
    return [Block(language, source, runs=not marker) for marker, language, source in found]


def walkthroughs():
    """The examples to follow in order, by name: those of a page, or of one recipe in the README."""
    texts = {page.name: page.read_text() for page in PAGES if page != GUIDE}
    texts["README.md"], *recipes = re.split(r"^### ", texts["README.md"], flags=re.MULTILINE)
    texts |= {recipe.splitlines()[0]: recipe for recipe in recipes}
    return _examples_in(texts)


def steps_of_the_guide():
    """Its examples, by heading."""
    steps = re.split(r"^## ", GUIDE.read_text(), flags=re.MULTILINE)
    return _examples_in({step.splitlines()[0]: step for step in steps})


def _examples_in(texts):
    examples = {
        name: [block for block in _blocks_in(text) if block.runs and block.language in RUNNABLE]
        for name, text in texts.items()
    }
    return {name: found for name, found in examples.items() if found}


def prose(page: Path):
    return _BLOCK.sub("", page.read_text())


def links(page: Path):
    targets = re.findall(r"\]\(([^)]+)\)", prose(page))
    return [target for target in targets if "://" not in target]


def anchors(page: Path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(page: Path, anchor: str):
    """The text under the heading with this anchor, down to the next of its level."""
    for part in re.split(r"^(?=## )", page.read_text(), flags=re.MULTILINE):
        heading = re.search(rf"^#+ `?{anchor.replace('-', ' ')}`?$", part, re.MULTILINE)
        if heading:
            return part[heading.start() :]
    raise LookupError(f"{page.name} has no section {anchor}")
