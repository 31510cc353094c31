"""The guide does the whole job, on real disks, with few commands and fewer options."""

import re
import shutil

from tests.docs.pages import steps_of_the_guide
from tests.docs.reader import Reader, card_files, new_photo
from tests.support.helpers import write
from tests.support.packs import packed, takeout_json
from tests.support.project import CHECKOUT

STEPS = steps_of_the_guide()


def add_sources(reader):
    write(reader.plug_in("card"), card_files())
    laptop = reader.plug_in("old-laptop")
    for folder in "2023", "2024", "backup", "phone":
        shutil.copytree(CHECKOUT / "examples" / folder, laptop / folder)
    photo = "Takeout/Google Photos/Rome/IMG_1.jpg"
    parts = {photo: new_photo(1)}, {f"{photo}.json": takeout_json(1_560_600_000)}
    for number, members in enumerate(parts, start=1):
        write(reader.home, {f"takeout-{number}.zip": packed("zip", members)})


def keep_the_large_version_and_clean(review):
    review.choose("keeper", "coast/DSC_0202.JPG", "same-photo")
    assert not review.work("apply", key=review.get("plan")["key"]).get("error")


def photos_in(folder):
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".")}


def test_the_guide_leads_from_the_first_import_to_a_new_computer(tmp_path):
    with Reader(tmp_path) as reader:
        add_sources(reader)
        reader.in_review = keep_the_large_version_and_clean
        archive = reader.home / "Archive"
        for heading, blocks in STEPS.items():
            if "new computer" in heading:
                before = photos_in(archive)
                shutil.rmtree(reader.home)
                reader.home.mkdir()
            for block in blocks:
                reader.follow(block)
        assert before == photos_in(archive) == photos_in(reader.media / "backup/Archive")
    assert before["2019/Rome/IMG_1.jpg"] == new_photo(1)  # which was deleted and brought back
    assert "undated/phone/shared.jpg" not in before


def test_the_guide_needs_a_dozen_commands_and_three_options():
    lines = [line for step in STEPS.values() for block in step for line, _ in block.commands()]
    commands = [line for line in lines if line.startswith("axdup ")]
    assert len(commands) <= 12
    assert set(re.findall(r" (-[\w-]+)", " ".join(commands))) == {"--into", "--similar", "--apply"}
