"""Each dataset of IPTC, in the form that its standard gives it in XMP."""

import re
from collections import defaultdict
from collections.abc import Iterator

from axdup.media.containers.photoshop import APPLICATION_RECORD, datasets
from axdup.media.metadata import how_written, values
from axdup.media.metadata.properties import made
from axdup.media.metadata.safe_xml import Element
from axdup.media.parts.inventory import Inventory, words_in

# As the IPTC's standard has them in XMP: a property, and the kind of list that it is, if any.
_FORMS = {
    4: ("Iptc4xmpCore:IntellectualGenre", ""),
    5: ("dc:title", "Alt"),
    10: ("photoshop:Urgency", ""),
    12: ("Iptc4xmpCore:SubjectCode", "Bag"),
    15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""),
    92: ("Iptc4xmpCore:Location", ""),
    95: ("photoshop:State", ""),
    100: ("Iptc4xmpCore:CountryCode", ""),
    101: ("photoshop:Country", ""),
    103: ("photoshop:TransmissionReference", ""),
    105: ("photoshop:Headline", ""),
    110: ("photoshop:Credit", ""),
    115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", ""),
}
_TIMES = {(55, 60): "photoshop:DateCreated", (62, 63): "xmp:CreateDate"}


def add_iptc(block: bytes, found: Inventory) -> None:
    with found.taking_apart("IPTC data", block):
        texts: dict[int, list[str]] = defaultdict(list)
        place = 0
        for record, number, data, end in datasets(block):
            place = end
            if (record, number) in how_written.IPTC_DATASETS:
                continue
            text = words_in(data)
            if record != APPLICATION_RECORD or text is None:
                found.add(f"IPTC tag {record}:{number}", data)
            elif text:
                texts[number].append(text)
        if not how_written.is_padding(block[place:]):
            raise ValueError("Something follows the datasets")
        elements = list(_times(texts))
        for number, said in texts.items():
            name, kind = _FORMS.get(number, ("", ""))
            if not name:
                found.add(f"IPTC tag {APPLICATION_RECORD}:{number}", str(said))
            elif kind in ("Bag", "Seq"):
                elements.append(made(name, said, kind))
            else:
                elements += [made(name, text, kind) for text in said]
        found.add_tags([(element, "") for element in elements])


def _times(texts: dict[int, list[str]]) -> Iterator[Element]:
    """XMP has one property for a day and its time, which are taken from `texts`."""
    for numbers, name in _TIMES.items():
        day, time = (" ".join(texts.get(number, ())) for number in numbers)
        written = f"{day}T{time}" if time else day
        is_whole = re.fullmatch(r"\d{8}", day) and values.is_all_a_moment(written)
        if is_whole and (moment := values.moment(written)):
            yield made(name, (moment.time if time else moment.time.date()).isoformat())
            for number in numbers:
                texts.pop(number, None)
