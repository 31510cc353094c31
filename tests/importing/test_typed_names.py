"""Which names a person typed."""

import pytest

from axdup.importing.typed_names import is_typed_file, is_typed_folder, typed_folders_of
from axdup.model.source_files import InPack, SourceFile


def names(text):
    return [name.strip() for line in text.strip().splitlines() for name in line.split("|")]


MACHINES_FOLDERS = """
Backup 2014|WhatsApp Images|Sent|Media|Trash|Bin|Archive|Locked Folder|Failed Videos|Untitled(1)
Google Фото|Google フォト|Google 포토|Google Foto's|Photos from 2019|Fotos von 2019|Zdjęcia z 2019 r
2019 年の写真|takeout-20200101T120000Z-001|DCIM|100CANON|101_PANA|100APPLE|100ND750|PRIVATE|AVCHD
Camera Roll|Camera Uploads|My Pictures|Eigene Bilder|Mes images|Mis imágenes|Мои рисунки|新建文件夹
New folder (2)|Neuer Ordner|Nouveau dossier|Copy of Pictures|Pictures - Copy|Datensicherung 2011
Copia de seguridad|old-laptop|disk2|USB stick|Handyfotos|iPhone 6s|Nikon D7000|Galaxy S5
iPhone 12 Pro Max|Mina bilder|Nova pasta|EOS_DIGITAL|Telegram Desktop|Screenshots|Lightroom Export
$RECYCLE.BIN|Papierkorb|com.whatsapp|iCloud Photos|2019|2019-06-15|June 2009|5th May 2009|06 Juni
October|0042|3F2A-19BC|d41d8cd98f00b204e9800998ecf8427e|0E984725-C51C-4BF4-9960-E1C80E27ABA0
Photos Library.photoslibrary|C|Documents and Settings|undated|SD card|PHOTOS OF 2012
"""
TYPED_FOLDERS = """
Wedding|best|2009 Wedding|Backup of Anna's wedding|Lake house|Photos of Max|2009 Max|Mina|Pasta
A & B|Jul 2009|Photos from Rome|Private|New York|New Year|Rome2012|NZ2012|USA 2012|LA|K2|40th|Fuji
Amazon 2012|Hochzeitsfotos|Свадьба|婚礼照片|京都|🎄|2006-12-25 Christmas|Family|Home|Old Town|Jan
Van|Apple picking|Été 2010|Cafe|Decade|2009-2010 Berlin|Photos from LA|NY pics 2012
"""
MACHINES_FILES = """
IMG_0012|IMG_2009|DSC00012|_DSC0012|DSCF2009|dscn0012|P1010001|100_0012|MVI_0012|GOPR0012|GX010012
ABCD1234|IMG_E0012|IMG_0012 (2)|IMG_0012 - Copy|Kopie von IMG_0012|IMG_0012-bearbeitet|00001
DJI_0012|PXL_20210101_120000123.PORTRAIT|PXL_20210101_120000123.RAW-01.COVER|IMG_20190101_120000_HDR
image|IMG-20190101-WA0001|WhatsApp Image 2020-01-01 at 10.00.00
Screen Shot 2020-01-01 at 10.00.00 AM|Screenshot_20200101-120000_Chrome
Bildschirmfoto 2020-01-01 um 10.00.00|FB_IMG_1500000000000|scan0001|10001_20002_30003_n
received_1234567890|signal-2020-01-01-120000|photo_2020-01-01_12-00-00|Untitled-1
2020-01-01 12.00.00|0e984725-c51c-4bf4-9960-e1c80e27aba0|EaB3xQ9WkAEhd7s|FullSizeRender
微信图片_2020
"""
TYPED_FILES = """
Anna and Tom|IMG_0012 Anna|DSC00012_grandma|Anna|anna0001|ROME2012|June|Oma 80|бабушка|花|Night
Copy of Anna|Screenshot of the first message from Tom|2009-06-13 first dance|Portrait
"""


def test_folders():
    assert list(filter(is_typed_folder, names(MACHINES_FOLDERS))) == []
    assert [name for name in names(TYPED_FOLDERS) if not is_typed_folder(name)] == []


def test_files():
    assert [name for name in names(MACHINES_FILES) if is_typed_file(f"{name}.jpg")] == []
    assert [name for name in names(TYPED_FILES) if not is_typed_file(f"{name}.jpg")] == []


@pytest.mark.parametrize(
    ("source", "folder", "typed"),
    [
        ("/Rome/Wedding", "", ("Wedding",)),
        ("/Rome/Wedding", "DCIM/best", ("Wedding", "best")),
        ("/home/anna", "Pictures/Rome", ("Rome",)),
        ("/old disk", "Documents and Settings/Tom/My Pictures/Tom", ("Tom",)),
        ("/phone", "WhatsApp/Media/WhatsApp Images/Private", ()),
        ("/x/Wedding.tar.gz", "best", ("Wedding", "best")),
    ],
)
def test_the_source_counts_and_a_users_home_does_not(source, folder, typed):
    packed = InPack(source, "1.jpg", 0) if source.endswith(".gz") else None
    file = SourceFile(f"{source}/{folder}/1.jpg".replace("//", "/"), folder, 1, 0, None, packed)
    assert typed_folders_of(file) == typed
