"""Sidecars that exiftool reads back, and that lose nothing when they are added to."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from axdup.media.metadata.write_xmp import CannotMerge, document_of, joined, merged, says
from axdup.model.assets import Area, Camera, Face, Moment, Place, Tags
from tests.support.sidecars import HISTORY, read_back, xmp

EVERYTHING = Tags(
    taken=Moment(datetime.fromisoformat("2021-03-14T23:30:05.250+05:30")),
    camera=Camera("Canon", "EOS <R5>"),
    place=Place(-33.8567844, -70.9999999999, -12.5),
    rating=4,
    label="Red",
    keywords=("People|Åsa", "sea & sky"),
    title="Dusk",
    caption='Two "lines"\n夕暮れ',
    faces=(Face("Åsa", Area(0.5, 0.25, 0.125, 0.2)), Face("Bo")),
)


def as_read(tmp_path, *documents):
    paths = [tmp_path / f"{number}.jpg.xmp" for number in range(len(documents))]
    for path, document in zip(paths, documents, strict=True):
        path.write_bytes(document)
    return read_back(*paths)


def test_exiftool_reads_back_every_tag(tmp_path):
    (found,) = as_read(tmp_path, document_of(EVERYTHING))
    area = {"X": 0.5, "Y": 0.25, "W": 0.125, "H": 0.2, "Unit": "normalized"}
    assert found == {
        "DateTimeOriginal": "2021:03:14 23:30:05.250000+05:30",
        "DateCreated": "2021:03:14 23:30:05.250000+05:30",
        "Make": "Canon",
        "Model": "EOS <R5>",
        "GPSLatitude": pytest.approx(-33.8567844, abs=1e-8),
        "GPSLongitude": pytest.approx(-71, abs=1e-8),
        "GPSAltitude": 12.5,
        "GPSAltitudeRef": 1,
        "Rating": 4,
        "Label": "Red",
        "Subject": ["sea & sky", "Åsa"],
        "HierarchicalSubject": ["People|Åsa", "sea & sky"],
        "Title": "Dusk",
        "Description": 'Two "lines"\n夕暮れ',
        "PersonInImage": ["Bo"],
        "RegionInfo": {"RegionList": [{"Name": "Åsa", "Type": "Face", "Area": area}]},
    }


def test_a_sidecar_keeps_its_edits_and_what_nobody_knows(tmp_path):
    old = xmp(
        'xmp:Rating="0" odd:Note="one&#xA;two" darktable:history_end="2"',
        f'{HISTORY}<!-- a remark --><odd:Box rdf:parseType="Resource"><odd:W>1</odd:W></odd:Box>',
        keywords=["old"],
    )
    new = merged(old, document_of(EVERYTHING))
    other_face = document_of(Tags(faces=(Face("Cy", Area(0.1, 0.1, 0.1, 0.1)),)))
    before, added, after, with_face = as_read(
        tmp_path, old, document_of(EVERYTHING), new, merged(new, other_face)
    )
    assert len(before["History"]) == 2
    assert after == before | added | {"Subject": ["old", *added["Subject"]]}
    assert [face["Name"] for face in with_face["RegionInfo"]["RegionList"]] == ["Åsa", "Cy"]
    assert b"<!-- a remark -->" in new
    assert b"one&#10;two" in new
    assert merged(new, old) is new
    assert merged(new, document_of(EVERYTHING)) is new


def test_two_spellings_of_a_value_agree_and_times_of_writing_do_not_count():
    short = xmp('xmp:Label="Red" xmp:MetadataDate="2020"', '<odd:Box odd:W="1"/>')
    box = "<odd:Box><rdf:Description><odd:W>1</odd:W></rdf:Description></odd:Box>"
    assert (
        merged(short, xmp('xmp:MetadataDate="2021"', f"<xmp:Label>Red</xmp:Label>{box}")) is short
    )


@pytest.mark.parametrize(
    ("existing", "addition", "why"),
    [
        (xmp('xmp:Rating="3"'), xmp('xmp:Rating="5"'), "differ in Rating"),
        (xmp('odd:Thing="a"'), xmp('odd:Thing="b"'), "differ in Thing"),
        (xmp(elements=HISTORY), xmp(elements=HISTORY.replace("00ff", "00fe")), "different edits"),
        (xmp(elements=HISTORY), xmp('darktable:history_end="1"'), "different edits"),
        (xmp()[:-40], xmp(), "not well-formed"),
        (b"", xmp(), "not well-formed"),
        (xmp(), b"<notes/>", "not XMP"),
        (b'<!DOCTYPE x [<!ENTITY a "b">]>' + xmp(elements="<odd:A>&a;</odd:A>"), xmp(), "not XMP"),
    ],
)
def test_what_cannot_be_joined_is_refused(existing, addition, why):
    with pytest.raises(CannotMerge, match=why):
        merged(existing, addition)


def test_a_control_character_is_refused():
    with pytest.raises(CannotMerge, match="character"):
        document_of(Tags(caption="a\x1bb"))


_VALUES = st.dictionaries(st.sampled_from("ABC"), st.sampled_from("xy"))
_WORDS = st.sets(st.sampled_from("pqr"))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(_VALUES, _WORDS, _VALUES, _WORDS)
def test_joining_is_a_union_unless_a_value_differs(ours, our_words, theirs, their_words):
    existing = xmp(" ".join(f'odd:{k}="{v}"' for k, v in ours.items()), "", sorted(our_words))
    elements = "".join(f"<odd:{k}>{v}</odd:{k}>" for k, v in theirs.items())
    addition = xmp("", elements, sorted(their_words))
    if ours | theirs != theirs | ours:
        with pytest.raises(CannotMerge):
            merged(existing, addition)
        return
    root = etree.fromstring(merged(existing, addition))
    for name in "ABC":
        found = root.xpath(f"//@*[local-name()='{name}'] | //*[local-name()='{name}']/text()")
        assert found == [value for key, value in (ours | theirs).items() if key == name]
    assert sorted(root.xpath("//*[local-name()='li']/text()")) == sorted(our_words | their_words)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(_VALUES, _WORDS), min_size=2, max_size=4))
def test_sidecars_that_are_joined_lose_no_value_and_the_first_is_shown(each):
    sidecars = [
        xmp(" ".join(f'odd:{k}="{v}"' for k, v in values.items()), "", sorted(words))
        for values, words in each
    ]
    whole, pairs, words = sidecars[0], set(each[0][0].items()), set(each[0][1])
    for sidecar, (values, its_words) in zip(sidecars[1:], each[1:], strict=True):
        assert says(whole, sidecar) == (values.items() <= pairs and its_words <= words)
        whole, pairs, words = joined(whole, sidecar), pairs | values.items(), words | its_words
    assert all(says(whole, sidecar) for sidecar in sidecars)
    root = etree.fromstring(whole)
    for name in "ABC":
        named = f"*[local-name()='{name}']"
        given_values = [values[name] for values, _ in each if name in values]
        assert root.xpath(f"/*/*/*/@{named} | /*/*/*/{named}/text()") == given_values[:1]
        assert sorted(root.xpath(f"//@{named} | //{named}/text()")) == sorted(set(given_values))
