"""How cameras and photo services name the files of one shot, where their stems differ."""

import re
import unicodedata
from collections.abc import Sequence

from axdup.model.paths import name_key

# What Google Takeout adds to an edited photo's stem, in the account's language.
_EDITED = (
    *("edited", "effects", "smile", "mix", "bearbeitet", "bewerkt", "edytowane", "edytowany"),
    *("edytowana", "modifié", "modifiée", "modificato", "modificata", "editado", "editada"),
    *("ha editado", "editat", "editată", "redigerad", "redigerat", "redigeret", "redigert"),
    *("muokattu", "upraveno", "upravené", "upravený", "szerkesztve", "szerkesztett", "uređeno"),
    *("urejeno", "redaguota", "rediģēts", "muudetud", "düzenlendi", "düzenlenmiş", "diedit"),
    *("đã chỉnh sửa", "επεξεργασμένο", "измененный", "изменённый", "изменено", "отредактировано"),
    *("змінено", "відредаговано", "редактирано", "編集済み", "已修改", "已编辑", "已編輯"),
    *("수정됨", "편집됨", "แก้ไข", "संपादित", "ערוך", "تم التعديل"),
)
_WHOLE = "|".join(map(name_key, _EDITED))
_FORMS = (*_EDITED, *(unicodedata.normalize("NFD", word) for word in _EDITED))
_CUT = "|".join(sorted({name_key(word[:end]) for word in _FORMS for end in range(len(word))}))
_END = r"(?=(?: ?\(\d+\))?/)"  # a number stays, since it marks another shot

# Each rule rewrites a stem to its shot. They run over all stems of a folder at once, in lower
# case and with a slash on each side, which is much faster than a call for each. A pattern is
# fastest if it starts with something rare, and then looks behind.
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Takeout, also where it cut the name short; exports from Apple Photos
        (rf"-(?:{_WHOLE})(?:-edited)?{_END}", ""),
        (rf"/(?=[^/]{{46,47}}{_END})([^/]+)-(?:{_CUT}){_END}", r"/\1"),
        (rf"_(?:edited|hevc){_END}", ""),
        (r" \(edited\)(?=/)", ""),
        # iPhone: IMG_E1 is the edit of IMG_1, and IMG_O1.AAE its original state
        (r"[eo](?=\d)(?:(?<=/img_.)|(?<=/[a-z]{4}.)(?=\d{4}/))", ""),
        # Pixel: PXL_1.RAW-01.COVER, PXL_1.RAW-02.ORIGINAL; 1.MP~2.jpg has the clip 1.MP~2
        (rf"\.mp(?:~\d+)?{_END}", ""),
        (rf"/(pxl_[\d_]+)(?:\.[a-z_]+(?:-\d+)*)+{_END}", r"/\1"),
        # GoPro: GL010001 is the small copy of GH010001, GX010001 or GS010001
        (r"/g[hls](?=(?:\d\d|[a-z]{2})\d{4}\b)", "/gx"),
        # Insta360: a file for each lens, and a small copy
        (
            r"(?:vid|lrv)(?:(?<=/...)|(?<=/pro_...))(_\d{8}_\d{6}_)[01]{2}(?=_\d{3}\b)",
            r"vid\g<1>00",
        ),
        # Sony: C0001M01.XML describes C0001; S03 is its proxy, T01 its thumbnail
        (rf"m01(?<=[^/]{{4}}m01){_END}", ""),
        (rf"/(c\d{{4}})(?:r01|s03|t01){_END}", r"/\1"),
    )
]


def _joined(stems: Sequence[str]) -> str:
    return name_key(f"/{'/'.join(stems)}/")


def has_variants(stems: Sequence[str]) -> bool:
    text = _joined(stems)
    return any(pattern.search(text) for pattern, _ in _RULES)


def shots_of(stems: Sequence[str]) -> list[str]:
    """For each stem, a key that all files of its shot share."""
    text = _joined(stems)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.split("/")[1:-1] if stems else []
