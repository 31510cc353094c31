"""`help()` describes every public name, and every field of what the functions return."""

import pydoc
import re
from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints

import axdup


def public_fields(record):
    return {field.name for field in fields(record) if not field.name.startswith("_")}


def records_in(kind):
    """It, if it is a record, and those that it can contain."""
    parts = get_args(kind)
    if is_dataclass(kind):
        yield kind
        parts = map(get_type_hints(kind).get, public_fields(kind))
    for part in parts:
        yield from records_in(part)


def test_help_on_the_package_shows_every_public_name():
    shown = re.findall(r"^    (?:class )?(\w+)\(", pydoc.plain(pydoc.render_doc(axdup)), re.M)
    assert set(axdup.__all__) <= set(shown)


def test_every_field_of_a_record_is_in_its_docstring_or_that_of_its_base():
    records = {record for name in axdup.__all__ for record in records_in(getattr(axdup, name))}
    assert {"Member", "GoodCopy"} <= {record.__name__ for record in records}
    for record in records:
        text = " ".join(base.__doc__ for base in record.__mro__)
        assert public_fields(record) <= set(re.findall(r"`(\w+)`", text)), record
