"""A contact sheet of the largest groups."""

import io
import os
import unicodedata
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from axdup.display import counted, quote, size
from axdup.model.pictures import Preview
from axdup.model.report import RELATED_KINDS, Group, version_noun

_COLUMNS, _WIDTH, _HEIGHT, _CAPTION, _GAP, _HEADING = 4, 264, 176, 78, 20, 100
_PAPER, _WELL, _INK, _DIM, _ACCENT = "#f7f6f3", "#e4e2dc", "#1f2328", "#62676e", "#1f6f5c"


def draw(summary: str, tiles: Sequence[tuple[Group, Preview | None]]) -> Image.Image:
    rows = -(-len(tiles) // _COLUMNS)
    width = _GAP + _COLUMNS * (_WIDTH + _GAP)
    sheet = Image.new("RGB", (width, _HEADING + rows * (_HEIGHT + _CAPTION + _GAP)), _PAPER)
    _write(sheet, "The largest duplicates" if tiles else "No duplicates", _GAP, _GAP, 28, _INK)
    _write(sheet, summary, _GAP, _GAP + 40, 16, _DIM)
    for number, (group, preview) in enumerate(tiles):
        row, column = divmod(number, _COLUMNS)
        corner = _GAP + column * (_WIDTH + _GAP), _HEADING + row * (_HEIGHT + _CAPTION + _GAP)
        sheet.paste(_tile(group, preview), corner)
    return sheet


def _tile(group: Group, preview: Preview | None) -> Image.Image:
    tile = Image.new("RGB", (_WIDTH, _HEIGHT + _CAPTION), _PAPER)
    name, count = os.path.basename(group.files[0].path), sum(not f.link_of for f in group.files)
    if preview:
        picture = Image.open(io.BytesIO(preview.jpeg))
        tile.paste(ImageOps.pad(picture, (_WIDTH, _HEIGHT), color=_WELL))
    else:
        tile.paste(_placeholder(os.path.splitext(name)[1][1:6].upper()))
    exact = group.kind == "exact"
    waste = f"{size(group.reclaimable_bytes)} to {'reclaim' if exact else 'review'}"
    if group.kind in RELATED_KINDS:
        waste = "Yours to choose"
    versions = f"{counted(count, version_noun(group.kind))}, {group.kind}"
    what = counted(count, "copy", "copies") if exact else versions
    _write(tile, waste, 0, _HEIGHT + 8, 19, _ACCENT)
    _write(tile, what, 0, _HEIGHT + 35, 14, _INK)
    _write(tile, quote(name), 0, _HEIGHT + 55, 14, _DIM)
    return tile


def _placeholder(extension: str) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), _WELL)
    x, y, pen = _WIDTH // 2, _HEIGHT // 2, ImageDraw.Draw(image)
    page = [(-36, -46), (14, -46), (36, -24), (36, 46), (-36, 46)]
    pen.polygon([(x + dx, y + dy) for dx, dy in page], _PAPER, _DIM, width=2)
    pen.text((x, y + 10), _ascii(extension), _DIM, ImageFont.load_default(18), anchor="mm")
    return image


def _write(image: Image.Image, text: str, x: int, y: int, points: int, colour: str) -> None:
    font, text = ImageFont.load_default(points), _ascii(text)
    while font.getlength(text) > image.width - x:
        text = text[:-4] + "..."
    ImageDraw.Draw(image).text((x, y), text, colour, font)


def _ascii(text: str) -> str:
    """Pillow's own font has no other letters."""
    bare = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "".join(c if " " <= c <= "~" else "?" for c in bare)
