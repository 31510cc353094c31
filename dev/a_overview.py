import json
from typing import Any

from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.formats.from_json import group_from
from axdup.media.previews import Previews
from axdup.model.pictures import Failure, Preview

description = """
Draw overview.png: the largest groups, with the space that each wastes.

Thumbnails are cached by digest, so a picture is read for this only once.
"""

depend_extra = sources("media", "formats", "catalogue", "engine/exax.py", "engine/handover.py")

options: Any
options = dict(
    read=True,  # False uses cached thumbnails only, and touches no photo
    decoders="",  # the installed extras
)

jobs: Any = ("duplicates",)


def prepare() -> Any:
    return [group_from(json.loads(text)) for text in jobs.duplicates.load("largest.pickle")]


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> dict[int, Any]:
    previews, found = Previews(handover.workdir(job)), {}
    for number, group in [*enumerate(prepare_res)][sliceno::slices]:
        found[number] = previews.cached(group.digest, "small")
        if not found[number] and options.read:
            paths = [file.path for file in group.files if file.digest in (None, group.digest)]
            found[number] = previews.make(group.digest, "small", paths)
    return found


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> dict[str, bool]:
    from axdup.media.sheet import draw

    found = {number: result for part in analysis_res for number, result in part.items()}
    tiles = [
        (group, found[number] if isinstance(found[number], Preview) else None)
        for number, group in enumerate(prepare_res)
    ]
    with job.open("overview.png", "wb") as file:
        draw(jobs.duplicates.load()["summary"], tiles).save(file, "PNG")
    return {"reusable": all(r.lasting for r in found.values() if isinstance(r, Failure))}
