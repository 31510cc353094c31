"""Tags that point at a spot in a picture are not carried to one that is framed otherwise."""

import pytest

import axdup as api
from axdup.cleaning.prepare_plan import decisions_for
from axdup.model.review import Decision
from tests.support.derived import saved, shrunk
from tests.support.helpers import write
from tests.support.pictures import picture
from tests.support.sidecars import HISTORY, xmp

FACE = """<r:Regions xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#" rdf:parseType="Resource">
<r:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource"><r:Name>Bo</r:Name><r:Type>Face</r:Type>
<r:Area a:x="0.5" a:y="0.4" a:w="0.1" a:h="0.2" a:unit="normalized"/>
</rdf:li></rdf:Bag></r:RegionList></r:Regions>"""


@pytest.mark.parametrize(
    ("kept", "removed", "sidecar", "goes"),
    [
        ("whole", "crop", xmp(elements=FACE), False),
        ("crop", "whole", xmp(elements=FACE), False),
        ("whole", "crop", xmp(elements=HISTORY), False),
        ("whole", "crop", xmp('xmp:Rating="5"'), True),
        ("whole", "small", xmp(elements=FACE), True),
    ],
    ids=["face of a crop", "face to a crop", "edits", "rating", "framed alike"],
)
def test_a_version_removed_by_hand(root, tmp_path, kept, removed, sidecar, goes):
    photo, state = picture(1), tmp_path / "state"
    crop = photo.crop((photo.width // 5, 0, photo.width, photo.height))
    pictures = {"whole": photo, "crop": crop, "small": shrunk(photo, 0.6)}
    write(root, {f"{name}.jpg": saved(pictures[name], quality=90) for name in (kept, removed)})
    write(root, {f"{removed}.jpg.xmp": sidecar})
    report = api.scan(root, similar=True, state=state)
    [group] = report.groups
    digests = {file.path: file.digest for file in group.files}
    choice = Decision([digests[f"{root}/{kept}.jpg"]], [digests[f"{root}/{removed}.jpg"]])
    decisions_for(report, state).save([(group, choice)])

    plan = api.plan(report, carry=True, state=state)
    assert bool(plan.operations) == goes
    assert ["framing" in item.reason for item in plan.left] == ([] if goes else [True])
