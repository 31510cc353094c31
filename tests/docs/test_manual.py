"""The manual's examples work, and it covers every command, option and public name."""

import re
import sqlite3
from importlib import import_module

import pytest

import axdup
from axdup.catalogue.catalogue import Catalogue
from axdup.cli import COMMANDS
from tests.docs.pages import PAGES, RUNNABLE, anchors, blocks, links, prose, section, walkthroughs
from tests.docs.reader import Reader, assert_shows
from tests.support.project import CHECKOUT

DOCS = CHECKOUT / "docs"
WALKTHROUGHS = walkthroughs()


def named(page):
    return page.name


def options_of(command):
    parameters = import_module(f"axdup.cli.{command}").command.params
    return {name for parameter in parameters for name in parameter.opts if name.startswith("--")}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


@pytest.mark.parametrize("name", WALKTHROUGHS)
def test_examples_run_in_order_and_print_what_is_shown(name, tmp_path):
    with Reader(tmp_path) as reader:
        for block in WALKTHROUGHS[name]:
            reader.follow(block)


@pytest.mark.parametrize("output", ["a\nc\n", "a\nb\n", "a\nb\nc\nd\n", "x\na\nb\nc\n"])
def test_output_may_differ_only_where_the_page_leaves_it_out(output):
    assert_shows("a\nb\n...\nc\n", "a\nb\nx\ny\nc\n")
    with pytest.raises(AssertionError):
        assert_shows("a\nb\n...\nc\n", output)


def test_no_example_escapes_the_test_by_its_language():
    languages = {block.language for page in PAGES for block in blocks(page) if block.runs}
    assert languages <= {*RUNNABLE, "text", "json"}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_list_of_commands_has_every_option(command):
    """In the command's own row, or below the table if commands share it."""
    text = (DOCS / "commands.md").read_text()
    row = r"^\| \[?`(?:axdup )?(?:{})\b.*"
    own = re.findall(row.format(command), text, re.MULTILINE)
    assert own, f"commands.md does not list {command}"
    rest = re.sub(row.format("|".join(COMMANDS)), "", text, flags=re.MULTILINE)
    assert options_of(command) <= options_in(" ".join([*own, rest]))


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_the_commands_and_options_that_a_page_mentions_exist(page):
    for command, rest in re.findall(r"(?:^|`|\$ )axdup ([a-z]+)([^`#\n]*)", code_in(page), re.M):
        assert command in COMMANDS
        assert options_in(rest) <= options_of(command) | {"--help"}


def code_in(page):
    spans = re.findall(r"`[^`]+`", prose(page))
    commands = [command for block in blocks(page) for command, _ in block.commands()]
    return "\n".join([*spans, *commands])


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_files_and_headings(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            assert anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    readme = CHECKOUT / "README.md"
    assert set(PAGES) - {readme} <= {CHECKOUT / link for link in links(readme)}


def test_the_manual_is_short():
    words = {page.name: len(page.read_text().split()) for page in DOCS.rglob("*.md")}
    assert sum(words.values()) <= 18_000, words


def test_every_public_name_is_documented():
    assert set(axdup.__all__) <= set(re.findall(r"\w+", code_in(DOCS / "python.md")))


def test_every_table_and_view_of_the_catalogue_is_documented():
    db = sqlite3.connect(":memory:")
    db.executescript(Catalogue.SCHEMA)
    rows = db.execute("SELECT DISTINCT tbl_name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
    names = {name for (name,) in rows}
    db.close()
    cells = re.findall(r"^\| (`.*?) \|", section(DOCS / "formats.md", "The-catalogue"), re.M)
    assert names == set(re.findall(r"`(\w+)`", " ".join(cells)))
