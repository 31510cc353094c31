"""The glossary's words stay in the code. People read the words of someone who has photos."""

import ast
import re
from importlib import import_module

import click
import pytest

from axdup.cli import COMMANDS
from axdup.cli.group import axdup as group
from tests.docs.pages import PAGES
from tests.support.helpers import write
from tests.support.project import CHECKOUT

PACKAGE = CHECKOUT / "axdup"
PRIVATE = re.compile(
    r"\b(?:famil(?:y|ies)|companions?|assets?|holds?|held|digests?|ctimes?|volumes?|litter)\b",
    re.IGNORECASE,
)
NOT_MESSAGES = re.compile(
    r"""
    \b(SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|WHERE|JOIN|NULL|ifnull)\b  # SQL
    | "digest":                                                            # JSON
    | ^(has\ companions|holds\ the\ most|old\ digests\ taken\ over)        # stored
    | ^(System\ Volume\ Information|/Volumes/)                              # folders
    """,
    re.VERBOSE,
)
LISTS_OF_FOLDER_NAMES = {"machine_words.py", "typed_names.py"}


def private_in(texts):
    return [text for text in texts if PRIVATE.search(text)]


def messages_in(source):
    """Strings of several words, and the nouns that are counted. Docstrings are for programmers."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    calls = (node for node in nodes if isinstance(node, ast.Call))
    nouns = {x for call in calls if getattr(call.func, "id", "") == "counted" for x in call.args}
    parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in nodes:
        if node in docstrings or node in parts:
            continue
        pieces = node.values if isinstance(node, ast.JoinedStr) else [node]
        values = (piece.value for piece in pieces if isinstance(piece, ast.Constant))
        text = " ".join(value for value in values if isinstance(value, str))
        if (" " in text or node in nouns) and not NOT_MESSAGES.search(text):
            yield text


def texts_in_script(source):
    code = re.sub(r"/\*.*?\*/|(?<!\S)//[^\n]*", "", source, flags=re.DOTALL)
    templates = re.findall(r"`([^`]*)`", re.sub(r"\$\{[^{}]*\}", "", code))
    for text in [*re.findall(r'"([^"\n]*)"', code), *templates]:
        if " " in text or text[:1].isupper():
            yield text


def test_a_private_word_is_found_in_a_message_but_not_in_code():
    source = '''
"""A digest."""
row["digest"], f"{family} holds {litter}", counted(n, "volume"), "SELECT digest FROM files"
'''
    assert sorted(private_in(messages_in(source))) == [" holds ", "volume"]
    script = 'el("p.holds", `Its family ${file.holds}`, "Litter"); // "a digest"'
    assert private_in(texts_in_script(script)) == ["Litter", "Its family "]


def test_messages_have_no_private_words():
    files = (path for path in PACKAGE.rglob("*.py") if path.name not in LISTS_OF_FOLDER_NAMES)
    sources = private_in(path.read_text() for path in files)
    assert private_in(text for source in sources for text in messages_in(source)) == []


def test_help_has_no_private_words():
    commands = [group, *(import_module(f"axdup.cli.{name}").command for name in COMMANDS)]
    helps = "\n".join(command.get_help(click.Context(command)) for command in commands)
    assert private_in(helps.splitlines()) == []


def test_the_page_has_no_private_words():
    static = PACKAGE / "web/static"
    texts = [text for path in static.glob("*.js") for text in texts_in_script(path.read_text())]
    assert "The plan" in texts
    assert private_in([*texts, *(static / "index.html").read_text().splitlines()]) == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name in ("README.md", "guide.md")], ids=lambda x: x.name
)
def test_the_first_pages_have_no_private_words(page):
    assert private_in(page.read_text().splitlines()) == []


def test_a_stored_reason_is_shown_in_plain_words(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "b/1.xmp": 2})
    (found,) = axdup.json("scan", root)["groups"]
    assert found["files"][0]["reason"] == "has companions"
    assert f"{root}/b/1.jpg  (has a sidecar, RAW file or clip)" in axdup("scan", root)
