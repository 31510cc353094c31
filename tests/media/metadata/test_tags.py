"""Tags, as exiftool and other programs write them into pictures and sidecars."""

import codecs
import json
from dataclasses import replace
from datetime import UTC, datetime

import imagecodecs
import numpy as np
import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from axdup.media.metadata.read_tags import sidecar_tags
from axdup.media.parts.picture_assets import assets_of
from axdup.media.read_assets import read_assets, read_sidecar
from axdup.model.assets import Area, Camera, Face, Moment, Place, Tags, tags_held
from tests.support.formats import boxed, exiftool, saved
from tests.support.pictures import picture

PHOTO = picture(1, 96, 64)
KINDS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP", "tif": "TIFF", "heic": "HEIF", "avif": "AVIF"}
XMP_ONLY = {"gif": "GIF", "jp2": "JPEG2000"}
TAKEN = datetime.fromisoformat("2019-07-04T18:30:15.25-03:00")
CAMERA_TAGS = Tags(Moment(TAKEN), Camera("Acme", "Åsa 1"), Place(-22.9519, -43.2105, -12.5))
ALL_TAGS = replace(
    CAMERA_TAGS,
    rating=4,
    label="Red",
    keywords=("People|Zoë", "sea & <sun>"),
    title="Rio",
    caption="Två\nrader",
    faces=(Face("Zoë", Area(0.5, 0.4, 0.2, 0.1)),),
)
AS_EXIF = [
    *("-EXIF:DateTimeOriginal=2019:07:04 18:30:15", "-EXIF:SubSecTimeOriginal=25"),
    *("-EXIF:OffsetTimeOriginal=-03:00", "-EXIF:Make=Acme", "-EXIF:Model=Åsa 1"),
    *("-GPS:GPSLatitude*=-22.9519", "-GPS:GPSLongitude*=-43.2105", "-GPS:GPSAltitude*=-12.5"),
    "-EXIF:Software=Darkroom 2",
]
AS_XMP = [
    *("-XMP-exif:DateTimeOriginal=2019:07:04 18:30:15.25-03:00", "-XMP-tiff:Make=Acme"),
    *("-XMP-tiff:Model=Åsa 1", "-XMP:GPSLatitude=-22.9519", "-XMP:GPSLongitude=-43.2105"),
    *("-XMP:GPSAltitude=12.5", "-XMP:GPSAltitudeRef#=1", "-XMP:Rating=4", "-XMP:Label=Red"),
    *("-XMP:Subject=sea & <sun>", "-XMP:HierarchicalSubject=People|Zoë", "-XMP:Title=Rio"),
    *("-XMP:Description-de=Anders", "-XMP:Description=Två\nrader"),
    "-XMP-mwg-rs:RegionInfo={RegionList=[{Name=Zoë,Type=Face,Area={X=0.5,Y=0.4,W=0.2,H=0.1}},"
    "{Type=Focus,Area={X=0.1,Y=0.1,W=0.1,H=0.1}}]}",
]


def tagged(root, kinds, arguments):
    """The assets of a file of each kind, once exiftool has written these tags."""
    for extension, kind in kinds.items():
        (root / f"a.{extension}").write_bytes(saved(PHOTO, kind))
    exiftool(*arguments, *(paths := list(root.iterdir())))
    return {path.name: assets_of(path.read_bytes(), path.name, False) for path in paths}


def assert_equal_but_for_rounding(found, expected):
    assert replace(found, place=None) == replace(expected, place=None)
    assert tags_held(found, expected) == tags_held(expected, found) == ()
    assert found.place.altitude == expected.place.altitude


def test_exif_is_read_from_every_format(root):
    for found in tagged(root, KINDS, AS_EXIF).values():
        assert_equal_but_for_rounding(found.tags, CAMERA_TAGS)
        assert (found.software, found.unreadable_tags) == ("Darkroom 2", False)


def test_xmp_is_read_from_every_format_and_from_a_sidecar(root):
    for found in tagged(root, KINDS | XMP_ONLY, [*AS_XMP, root / "a.xmp"]).values():
        assert_equal_but_for_rounding(found.tags, ALL_TAGS)
    in_sidecar = read_sidecar(str(root / "a.xmp"))
    assert_equal_but_for_rounding(replace(in_sidecar, properties=()), ALL_TAGS)
    assert {found.name for found in in_sidecar.properties} == {"further caption", "Regions"}


@pytest.mark.parametrize("encoding", [[], ["-IPTC:CodedCharacterSet=UTF8"]])
def test_iptc_is_read_in_either_encoding(root, encoding):
    written = ["-IPTC:Keywords=été", "-IPTC:Keywords=b", "-IPTC:Caption-Abstract=Två", *encoding]
    written += ["-IPTC:DateCreated=2001:02:03", "-IPTC:TimeCreated=04:05:06+01:00"]
    taken = Moment(datetime.fromisoformat("2001-02-03T04:05:06+01:00"))
    for found in tagged(root, {"jpg": "JPEG", "tif": "TIFF", "png": "PNG"}, written).values():
        assert found.tags == Tags(taken=taken, keywords=("b", "été"), caption="Två")


def test_the_tags_of_windows_are_read_and_unset_ones_are_not(root):
    written = ["-XPKeywords=a;ö", "-XPComment=Hej", "-EXIF:Rating=3", "-EXIF:ImageDescription=   "]
    written += ["-GPS:GPSLatitude*=0", "-GPS:GPSLongitude*=0", "-XMP:Rating=0"]
    written += ["-EXIF:DateTimeOriginal#=0000:00:00 00:00:00"]
    found = tagged(root, {"jpg": "JPEG"}, written)["a.jpg"]
    assert found.tags == Tags(rating=3, keywords=("a", "ö"), caption="Hej")


def test_xmp_that_outgrows_a_jpeg_segment_is_read(root):
    found = tagged(root, {"jpg": "JPEG"}, ["-XMP:Description=" + "long " * 15000, "-XMP:Rating=2"])
    assert found["a.jpg"].tags == Tags(rating=2, caption=("long " * 15000).strip())


def test_raw_layouts_and_jpeg_xl_give_their_tags(root):
    tagged(root, {"jpg": "JPEG", "tif": "TIFF"}, AS_EXIF)
    jpeg, tiff = (root / "a.jpg").read_bytes(), (root / "a.tif").read_bytes()
    block = Image.open(root / "a.jpg").info["exif"][6:]
    jxl = imagecodecs.jpegxl_encode(np.asarray(PHOTO), usecontainer=True)
    files = {
        "a.nef": tiff,
        "a.orf": b"IIRO" + tiff[4:],
        "a.raf": b"FUJIFILM".ljust(84) + (92).to_bytes(4) + len(jpeg).to_bytes(4) + jpeg,
        "a.jxl": jxl + boxed(b"Exif", bytes(4) + block),
        "b.jxl": jxl + boxed(b"brob", b"Exif" + imagecodecs.brotli_encode(bytes(4) + block)),
    }
    for name, data in files.items():
        assert_equal_but_for_rounding(assets_of(data, name, False).tags, CAMERA_TAGS)
    assert assets_of(b"FOVb" + bytes(99), "a.x3f", False).unreadable_tags
    raf = files["a.raf"]
    assert not assets_of(raf, "a.raf", False).unreadable_tags
    assert assets_of(raf[: raf.index(b"\xff\xda")], "a.raf", False).unreadable_tags


def xmp(description):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
    <x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
     xmlns:xap="http://ns.adobe.com/xap/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
     xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:darktable="http://darktable.sf.net/"
     xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:MP="http://ns.microsoft.com/photo/1.2/"
     xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
     xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#"
     xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
     xmlns:a="http://ns.adobe.com/xmp/sType/Area#">
    <rdf:Description rdf:about="" {description}</rdf:Description></rdf:RDF></x:xmpmeta>"""


REGION = """<m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag><rdf:li>
    <rdf:Description m:Name="Zoë" m:Type="Face"><m:Area a:x="0.5" a:y="0.5" a:w="0.5" a:h="0.25"/>
    </rdf:Description></rdf:li></rdf:Bag></m:RegionList></m:Regions>"""
ZOE = Face("Zoë", Area(0.5, 0.5, 0.5, 0.25))
SIDECARS = {
    "Lightroom": (
        f'xap:Rating="-1" exif:GPSLatitude="48,30.0N" exif:GPSLongitude="2,15,0W">{REGION}',
        Tags(place=Place(48.5, -2.25), rating=-1, faces=(ZOE,)),
    ),
    "digiKam": (
        f"""digiKam:ColorLabel="4">{REGION}<digiKam:TagsList><rdf:Seq><rdf:li>People/Zoë</rdf:li>
        </rdf:Seq></digiKam:TagsList><MP:RegionInfo rdf:parseType="Resource"><MPRI:Regions><rdf:Bag>
        <rdf:li MPReg:PersonDisplayName="Zoë" MPReg:Rectangle="0.25, 0.375, 0.5, 0.25"/>
        </rdf:Bag></MPRI:Regions></MP:RegionInfo>""",
        Tags(label="Green", keywords=("People|Zoë",), faces=(ZOE,)),
    ),
    "darktable": (
        """exif:DateTimeOriginal="2020:01:02 03:04:05.000" xap:Rating="1"><darktable:colorlabels>
        <rdf:Seq><rdf:li>3</rdf:li></rdf:Seq></darktable:colorlabels><lr:hierarchicalSubject>
        <rdf:Bag><rdf:li>darktable|format|jpg</rdf:li></rdf:Bag></lr:hierarchicalSubject>""",
        Tags(Moment(datetime(2020, 1, 2, 3, 4, 5)), rating=1, label="Blue"),
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("program", SIDECARS)
def test_each_program_has_its_own_way_with_a_sidecar(program, encoding):
    description, expected = SIDECARS[program]
    assert sidecar_tags(xmp(description).encode(encoding), "a.xmp") == expected


def test_takeout_writes_zeros_for_nowhere():
    nowhere = {"latitude": 0.0, "longitude": 0.0, "altitude": 0.0}
    fields = {"title": "a.jpg", "description": "", "geoData": nowhere, "geoDataExif": nowhere}
    fields |= {"photoTakenTime": {"timestamp": "0"}, "creationTime": {"timestamp": "1600000000"}}
    assert sidecar_tags(json.dumps(fields).encode(), "a.json") == Tags()
    fields |= {"photoTakenTime": {"timestamp": "-86400"}, "people": [{"name": "Zoë"}]}
    fields |= {"geoDataExif": nowhere | {"longitude": 9.5}, "description": "Hi", "favorited": True}
    assert sidecar_tags(codecs.BOM_UTF8 + json.dumps(fields).encode(), "a.JSON") == Tags(
        taken=Moment(datetime(1969, 12, 31, tzinfo=UTC), is_local=False),
        place=Place(0, 9.5),
        rating=5,
        caption="Hi",
        faces=(Face("Zoë"),),
    )


def test_a_file_is_read_with_its_own_sidecars_as_they_are_now(root):
    data = saved(PHOTO, "JPEG", xmp=xmp('xap:Rating="1" xap:Label="Red">').encode())
    (root / "a.jpg").write_bytes(data)
    (root / "a.cr2").write_bytes(b"raw")
    (root / "a.cr2.xmp").write_text(xmp('xap:Label="Of the RAW">'))
    (root / "a.jpg.supplemental-metadata.json").write_text('{"description":"Hi","favorited":true}')
    (root / "a.xmp").write_text(xmp('xap:Rating="3">'))

    def read():
        return read_assets(str(root / "a.jpg"), blake3(data).hexdigest())

    assert read().tags == Tags(rating=3, label="Red", caption="Hi")
    assert (read().embedded.rating, read().unreadable_tags) == (1, False)
    entities = '<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><x>&b;</x>'
    for broken in xmp('xap:Rating="3">')[:-20], entities:
        (root / "a.jpg.xmp").write_text(broken)
        assert (read().tags.rating, read().unreadable_tags) == (3, True)


@settings(max_examples=200)
@given(st.data())
def test_no_damage_to_the_tags_stops_the_reading(data):
    tags = Image.Exif()
    tags[271], tags[34665], tags[34853] = "Acme", {36867: "2020:01:02 03:04:05"}, {2: (1, 2, 3)}
    blocks = [bytearray(tags.tobytes()), bytearray(xmp(SIDECARS["Lightroom"][0]).encode())]
    block = data.draw(st.sampled_from(blocks))
    for place in data.draw(st.lists(st.integers(6, len(block) - 1), max_size=4)):
        block[place] = data.draw(st.integers(0, 255))
    found = assets_of(saved(PHOTO, "JPEG", exif=bytes(blocks[0]), xmp=bytes(blocks[1])), "a", True)
    assert found.tags.rating == -1 if block is blocks[0] else found.tags.camera == Camera("Acme")
    assert not found.condition.damage
