"""What only says how a video was written. The rules of model/how_written.py hold for it."""

import re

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
