"""The day under which an import files each photo."""

import pytest

from axdup.importing.folder_dates import folder_period
from axdup.model.source_files import SourceFile


@pytest.mark.parametrize(
    ("expected", "folders"),
    [
        (
            (2006, 12, 25),
            """2006-12-25 Christmas|2006_12_25|2006.12.25 Jul|20061225 Xmas|Christmas 25.12.2006
            |12-25-2006|25 December 2006|Paris, December 25, 2006|25. Dezember 2006|2006/12/25
            |2006年12月25日|2006/12-25 Christmas|2006/December/25|2006-12-25 Christmas/videos
            |2006-12-25 - 2006-12-27 Alps|Backup 2014/2006 12 25|2006-12/25|2006-Dec-25""",
        ),
        (
            (2006, 12, None),
            """2006-12|2006-12 Alps|December 2006|2006 Dec|12-2006 Alps|2006/12|2006/12 December
            |200612__|2006-12 3 days in Rome|2006/12/45|décembre 2006""",
        ),
        (
            (2006, None, None),
            """2006|2006 Wedding|Wedding2006|Photos from 2006|Fotos von 2006|05-06-2006|2006/Alps
            |2006/1 Ceremony|2006/Alps/03|2006/100CANON|2006 Marathon|2006/13""",
        ),
        (
            None,
            """Backup 2014|Backup 2014-03-02|Anna's backup 2014|2014-03-02-101530|2006-2009|IMG_2006
            |takeout-20240101T101010Z-001|Canon 2000D|Nikon D2000|1920x1080|2099 Moon|12/25|1980s
            |Office 20061|iPhone 2019""",
        ),
    ],
)
def test_dates_in_the_names_of_folders(expected, folders):
    files = [SourceFile(f"/disk/{x}/a.avi", x, 1, 0) for x in map(str.strip, folders.split("|"))]
    found = {file.folder: folder_period(file) for file in files}
    assert found == dict.fromkeys(found, expected)


def test_a_source_is_dated_by_its_own_name_but_not_by_those_above():
    assert folder_period(SourceFile("/2014/2006 Alps/x/a.avi", "x", 1, 0)) == (2006, None, None)
    assert folder_period(SourceFile("/2014/Alps/a.avi", "", 1, 0)) is None
