import os
from collections.abc import Iterable
from typing import TypeAlias

from axdup.catalogue.report_file import groups_in
from axdup.engine.exax import Injected, Job
from axdup.engine.results import Overview
from axdup.model.filetypes import is_picture
from axdup.model.pictures import Failure, Preview
from axdup.model.report import Group

description = """
Draw overview.png: the largest groups, with the space that each wastes.

Thumbnails are cached by digest, so a picture is read for this only once.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    read=True,  # False uses cached thumbnails only, and touches no photo
    decoders="",  # the installed extras
)

jobs: Injected = ("duplicates",)

Found: TypeAlias = dict[int, Preview | Failure | None]  # by the group's place on the sheet


def prepare() -> list[Group]:
    return list(groups_in(jobs.duplicates.load().largest))


def analysis(sliceno: int, slices: int, job: Job, prepare_res: list[Group]) -> Found:
    from axdup.media.previews import Previews  # not at the top, where every scan would pay for it

    previews = Previews(os.path.dirname(job.path))
    found: Found = {}
    for number in range(sliceno, len(prepare_res), slices):
        group = prepare_res[number]
        found[number] = previews.cached(group.digest, "small")
        if not found[number] and options.read:
            paths = [file.path for file in group.files if file.digest in (None, group.digest)]
            found[number] = previews.make(group.digest, "small", filter(is_picture, paths))
    return found


def synthesis(job: Job, prepare_res: list[Group], analysis_res: Iterable[Found]) -> Overview:
    from axdup.media.contact_sheet import draw

    found = {number: result for part in analysis_res for number, result in part.items()}
    previews = {number: result for number, result in found.items() if isinstance(result, Preview)}
    tiles = [(group, previews.get(number)) for number, group in enumerate(prepare_res)]
    with job.open("overview.png", "wb") as file:
        draw(jobs.duplicates.load().summary, tiles).save(file, "PNG")
    failures = [result for result in found.values() if isinstance(result, Failure)]
    return Overview(reusable=all(failure.lasting for failure in failures))
