"""Hostile XML is refused, and gets nothing read or expanded."""

import io

import pytest

from axdup.media.metadata.capture_time import capture_time
from axdup.media.metadata.read_tags import all_in_sidecar, sidecar_tags
from axdup.media.metadata.safe_xml import NotXmp, parse_xml
from tests.support.sidecars import xmp

LEVELS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
BOMB = f'<!DOCTYPE x [<!ENTITY e0 "ha">{LEVELS}]>'
DATED = 'xmp:CreateDate="2020-01-02"'


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_no_entity_is_expanded_and_no_file_is_loaded(tmp_path, lenient, encoding):
    (secret := tmp_path / "secret").write_text("mine")
    (types := tmp_path / "types.dtd").write_text('<!ENTITY e "mine">')
    for document in (
        f"{BOMB}<x>&e12;</x>",
        f'{BOMB}<x a="&e12;"/>',
        f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]><x>&e;</x>',
        f'<!DOCTYPE x [<!ENTITY % p SYSTEM "{types.as_uri()}">%p;]><x>&e;</x>',
        "<x>&e;</x>",
        "<x><torn></x>",
    ):
        with pytest.raises(NotXmp):
            parse_xml(document.encode(encoding), lenient=lenient)
    types.write_text("<!no DTD, which would be an error if it were loaded")
    document = f'<!DOCTYPE x SYSTEM "{types.as_uri()}"><x/>'
    assert parse_xml(document.encode(encoding), lenient=lenient).tag == "x"


def test_a_sidecar_with_a_document_type_says_nothing():
    assert capture_time(io.BytesIO(xmp(DATED)), "a.xmp")
    assert capture_time(io.BytesIO(b"<!DOCTYPE x>" + xmp(DATED)), "a.xmp") is None
    with pytest.raises(NotXmp):
        sidecar_tags(b"<!DOCTYPE x>" + xmp(DATED), "a.xmp")


def test_what_cannot_be_copied_still_gives_its_date_but_is_not_taken_apart():
    for odd in 'xmlns:q="no URI" q:a="1"', f'odd:Depth="{"A" * 11_000_000}"':
        assert sidecar_tags(xmp(f"{DATED} {odd}"), "a.xmp").taken
        with pytest.raises(ValueError):
            all_in_sidecar(xmp(f"{DATED} {odd}"), "a.xmp")


def test_a_brace_in_a_namespace_is_damage():
    with pytest.raises(NotXmp):
        parse_xml(xmp('xmlns:q="http://ns.}icrosoft.com/" q:a="1"'), lenient=True)
