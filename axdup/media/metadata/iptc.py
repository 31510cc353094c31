"""IPTC's tags, in its older binary form. Pillow reads that only from a JPEG or a TIFF."""

from collections import defaultdict

from axdup.media.metadata import values
from axdup.model.assets import Tags

_MARKER, _APPLICATION_RECORD = 0x1C, 2
_TITLE, _KEYWORDS, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120


def tags_of(block: bytes) -> Tags:
    fields: dict[int, list[str]] = defaultdict(list)
    start = max(0, block.find(bytes([_MARKER, _APPLICATION_RECORD])))  # other things come first
    while start + 5 <= len(block) and block[start] == _MARKER:
        end = start + 5 + int.from_bytes(block[start + 3 : start + 5])
        if block[start + 1] == _APPLICATION_RECORD:
            fields[block[start + 2]].append(values.text(block[start + 5 : end]))
        start = end
    title, date, time, caption = (" ".join(fields[n]) for n in (_TITLE, _DATE, _TIME, _CAPTION))
    return Tags(
        taken=values.moment(f"{date}T{time}"),
        keywords=values.keywords(fields[_KEYWORDS]),
        title=title,
        caption=caption,
    )
