"""The date in a folder's name, for the files in it that have no other."""

import re
import unicodedata
from datetime import date
from functools import lru_cache

from axdup.importing.typed_names import is_typed_folder
from axdup.media.metadata.written_dates import MONTHS, Period, find_date
from axdup.model.source_files import SourceFile

# What may stand beside a date in a name that says nothing else, as in "Photos from 2012".
_OF_PHOTOS = re.compile(
    r"(?:(?:ph?oto|foto|фото|pic|bild|billed|imag|video|vidéo|film|movie|zdję|kuv|写真|照片|사진)"
    r"\w*(?: \w{1,8}){0,2})?"
)
# Then it says when the files were copied, and not when they were taken.
_OF_COPYING = re.compile(
    r"back ?up|sicherung|sauvegarde|respaldo|резерв|备份|export|takeout|snapshot|recover"
    r"|\b(?:bak|bkp|imports?|imported|downloads?|dump|scans?|scanned|laptop)\b"
)
_CLOCK = re.compile(r"[-_ T]?\d\d[-_.]?\d\d[-_.]?\d\d(?!\d)")  # as a program stamps its folders
_BELOW_A_YEAR = re.compile(r"(\d\d?)(?:[-_.](\d\d))?(?:\Z|[-_. ]+(?=\D))")


def folder_period(file: SourceFile) -> Period | None:
    """That of the nearest folder that has one, up to the file's source."""
    depth = len(file.folder.split("/")) if file.folder else 0
    *above, own = file.home.split("/")[-depth - 1 :]
    return _period_of((*above, file.album or own))


@lru_cache(maxsize=4096)
def _period_of(names: tuple[str, ...]) -> Period | None:
    found = above = None
    for name in names:
        name = unicodedata.normalize("NFC", name)
        above = date_in_folder(name) or (above and _within(above, name))
        found = above or found
    return found


def date_in_folder(name: str) -> Period | None:
    """A name with several years, such as "2006-2009", gives none."""
    if not (found := find_date(name)) or _CLOCK.match(found.after):
        return None
    if not found.period.month and (other := find_date(f"{found.before} {found.after}")):
        return found.period if other.period == found.period else None
    words = " ".join(re.findall(r"[^\W\d_]{2,}", f"{found.before} {found.after}".lower()))
    is_code = not found.period.month and re.search(r"(?<![^\W\d_])[^\W\d_]\Z", found.before)
    if is_code or _OF_COPYING.search(words) or not 1900 <= found.period.year <= date.today().year:
        return None
    says_when = found.period.day or _OF_PHOTOS.fullmatch(words) or is_typed_folder(name)
    return found.period if says_when else None


def _within(above: Period, name: str) -> Period | None:
    """As in "2006/12/25", "2006/December" and "2006/12-25 Christmas"."""
    if match := _BELOW_A_YEAR.match(name):
        if len(match[1]) == 1 and match[0] != name:  # "1 Ceremony" only puts folders in order
            return None
        numbers = [int(number) for number in match.groups() if number]
    elif not above.month and name.lower() in MONTHS:
        numbers = [MONTHS[name.lower()]]
    else:
        return None
    known = [above.year] if len(numbers) == 2 else [part for part in above if part]
    written = find_date("-".join(f"{number:02}" for number in known + numbers))
    return written.period if written and not written.after else None
