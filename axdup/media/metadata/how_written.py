"""The one list of what only says how a file was written, for pictures and for videos.

It is all that a version may have and its keeper lack. An entry belongs here only if a program
writes it unasked, and it tells nothing of the photo, of who made it or of what was done to it.
Raise ASSETS_DERIVATION and VIDEO_ASSETS_DERIVATION when the list changes.
"""

import re
from collections.abc import Iterable, Sequence

# fmt: off
EXIF_TAGS = {
    254, 255, 256, 257, 274, 282, 283, 296, 0xA002, 0xA003,  # size, turn and print size
    258, 259, 262, 266, 277, 278, 284, 317, 320, 322, 323, 339, 340, 341,  # how pixels are stored
    292, 293, 347, 512, 529, 530, 531, 532, 0x9101, 0x9102,  # and compressed
    11, 305, 306, 0x9010, 0x9290,  # the software, and the time of writing
    0x9000, 0xA000, 0xEA1C, 0xEA1D,  # versions, and Windows' padding
}
_SRGB = [0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06]  # x and y of white, red, green and blue
# These count only with the values that say nothing.
EXIF_DEFAULTS: dict[int, list[Sequence[float]]] = {
    286: [[0]], 287: [[0]], 297: [[0, 0], [0, 1]],  # its place on a page, and that page's number
    318: [_SRGB[:2]], 319: [_SRGB[2:]], 0xA001: [[1], [0xFFFF]],  # sRGB, or as its profile says
    338: [[1], [2]],  # an alpha channel, which is judged with the pixels
    1: [b"R98", b"THM"],  # the basic rules for cameras. "R03" would mean Adobe RGB
}
GPS_TAGS = {0}  # the version
INTEROPERABILITY_TAGS = {2, 0x1001, 0x1002}  # versions and sizes
IPTC_DATASETS = {(1, 0), (1, 90), (2, 0), (2, 65), (2, 70)}  # versions, encoding and software
# The print size, the quality, two thumbnails, the software and a digest of the IPTC block.
PHOTOSHOP_RESOURCES = {0x3ED, 0x406, 0x409, 0x40C, 0x421, 0x425}

JPEG_PREVIEWS = range(0x10001, 0x10006)  # among the types of further pictures
JPEG_TABLES = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDC, 0xDD}
# JFIF with its thumbnail, Motion JPEG, and Adobe's two settings.
JPEG_SEGMENTS = re.compile(
    rb"\xe0(JFIF\0|JFXX\0|AVI1).*|\xeeAdobe.{7,9}|\xecDucky\0\x01\0\x04.{4}\0\0",
    re.DOTALL,
)
PNG_CHUNKS = {
    b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"fdAT", b"IEND", b"sBIT", b"sRGB", b"bKGD", b"pHYs",
    b"tIME", b"iDOT", b"orNT",
}
PNG_TEXTS = re.compile(
    r"[Ss]oftware|date:(create|modify|timestamp)|(icc|jpeg|png|tiff|heic):[a-z-]+"
)
WEBP_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH"}
GIF_APPLICATIONS = re.compile(rb"NETSCAPE2\.0.{3}|ImageMagickgamma=0\.4545\d*", re.DOTALL)
PICTURE_BOXES = {
    b"ftyp", b"hdlr", b"dinf", b"pitm", b"iloc", b"iinf", b"iref", b"ipma",  # of HEIF and AVIF
    b"hvcC", b"av1C", b"ispe", b"pixi", b"pasp", b"irot", b"imir", b"auxC",
    b"jP  ", b"rreq", b"ihdr", b"bpcc", b"pclr", b"cmap", b"cdef", b"res ",  # of JPEG 2000
    b"JXL ", b"jxll", b"jxli", b"jxlc", b"jxlp",
}
_XMP_PROPERTIES = {
    "tiff:ImageWidth", "tiff:ImageLength", "exif:PixelXDimension", "exif:PixelYDimension",
    "tiff:XResolution", "tiff:YResolution", "tiff:ResolutionUnit", "tiff:BitsPerSample",
    "tiff:Compression", "tiff:PhotometricInterpretation", "tiff:SamplesPerPixel",
    "tiff:PlanarConfiguration", "tiff:YCbCrPositioning", "tiff:YCbCrSubSampling",
    "exif:ComponentsConfiguration", "exif:CompressedBitsPerPixel", "exif:ColorSpace",
    "photoshop:ColorMode", "xmp:CreatorTool", "tiff:Software", "xmp:ModifyDate", "tiff:DateTime",
    "xmp:MetadataDate", "exif:ExifVersion", "exif:FlashpixVersion", "exif:GPSVersionID",
    "xmp:Thumbnails", "exifEX:InteroperabilityIndex",
}
# These count only with the values that programs make up, since they have room for any words.
_XMP_BOOKKEEPING = {
    "xmpMM:DocumentID", "xmpMM:InstanceID", "xmpMM:OriginalDocumentID", "xmpMM:DerivedFrom",
    "xmpMM:History", "dc:format", "photoshop:SidecarForExtension", "photoshop:ICCProfile",
    "photoshop:EmbeddedXMPDigest", "photoshop:LegacyIPTCDigest", "xmpNote:HasExtendedXMP",
    "tiff:NativeDigest", "exif:NativeDigest",
}
TAKEOUT_FIELDS = {  # the file's name and address, and when and how it was uploaded
    "title", "url", "imageViews", "creationTime", "modificationTime", "photoLastModifiedTime",
    "googlePhotosOrigin", "appSource",
}
# fmt: on
_MADE_UP = re.compile(
    r"\S*([0-9a-fA-F]-?){32}|\d{4}-\d\d-\d\dT\S+"  # an identifier, or a time
    r"|[A-Z\d]{3,4}|[\w-]+\.\w{3,4}|(image|video|application)/\S+|sRGB.*"  # a file's name or type
    r"|created|saved|derived|converted|/\w*|(Adobe|Gimp|GIMP) .*|(converted )?from \S+ to \S+"
)
# What encoders write in the place of a comment.
ENCODERS = re.compile(
    r"Lav[cf][\d.]+|CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (default )?quality( = \d+)?"
    r"|Created with (The )?GIMP|Created by OpenJPEG version [\d.]+|Kakadu-v[\d.]+|AppleMark"
    r"|CS=ITU601|File written by Adobe Photoshop. [\d.]+"
)

# The names of a video's tags, in lower case. Matroska may add a language to one.
VIDEO_TAGS = re.compile(
    r"(encoder|encoder_options|encoder_settings|(com\.apple\.quicktime\.)?software|©too|©swr|isft"
    r"|com\.android\.version|vendor_id"
    r"|major_brand|minor_version|compatible_brands|itunsmpb|stereo_mode|alpha_mode"
    r"|duration|bps|number_of_(frames|bytes)|_statistics_\w+"  # what a muxer has counted
    r"|wm/encodingsettings|wm/tool(name|version)|wmfsdk\w+|isvbr|deviceconformancetemplate"
    r"|aspectratio[xy]|width|height|framerate|filesize|stereo"  # in WMV and FLV
    r"|(audio|video)(datarate|codecid|samplerate|samplesize))(-[a-z]{3})?"
)
# Tags, as "name=text", that programs set when nobody has.
VIDEO_DEFAULTS = re.compile(
    r"language=(und|eng)|timecode=00:00:00[:;]00|(name|title)=(Mono|Stereo)|gs(st|td)=\d+"
    r"|handler_name=.*(Handler?|Core Media|ISO Media|GPAC|Mainconcept|L-SMASH).*"
    r"|creation_time=19(04|70)-01-01.*"
)
VIDEO_BOXES = {b"beam"}  # WhatsApp's mark
# What encoders write among the frames. A message in H.264 and HEVC starts with a UUID.
VIDEO_ENCODERS = re.compile(
    rb"Lavc[\d.]+|DivX\d+b|XviD\d+|CS=ITU601|.{16}(x264 - core|x265 \(build|Lavc[\d.]+)"
    rb"|GVJ\xdc\\LC\?\x94\xef\xc5\x11<\xd1C\xa8",  # Apple's
    re.DOTALL,
)
VIDEO_TABLES = re.compile(rb"\0B.{18,20}\x06FFmpeg\x09Service01.{0,4}", re.DOTALL)  # in an MTS file
# Room that a muxer has kept for an index or a longer header, and its mark.
VIDEO_PADDING = re.compile(
    rb"\x04\0{7}\d\d(d[bc]|wb)\0*|odmldmlh\xf8\0*|(\0\0\0\x08wide)?.{4}mdat"
    rb"|(IsoMedia File Produced with GPAC|VirtualDub build) [ -~]{0,80}\0*",
    re.DOTALL,
)


def is_srgb(chromaticities: Sequence[float]) -> bool:
    """A picture that says nothing of its colours is taken for sRGB too."""
    return [round(number, 4) for number in chromaticities] == _SRGB


def is_srgb_code(primaries: int, transfer: int) -> bool:
    """As ITU-T H.273 numbers them. 2 says nothing."""
    return primaries in (1, 2) and transfer in (2, 13)


def is_in_xmp(name: str, texts: Iterable[str]) -> bool:
    """For a property such as "xmp:CreatorTool", with every text that it has."""
    if name in _XMP_BOOKKEEPING:
        return all(_MADE_UP.fullmatch(text) for text in texts)
    return name in _XMP_PROPERTIES


def is_padding(data: bytes) -> bool:
    return not data.strip(b"\0\xff \r\n")
