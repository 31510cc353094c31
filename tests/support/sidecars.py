"""XMP sidecars as photo programs write them, and what exiftool reads in a file."""

import json
import subprocess

from tests.support.helpers import need

_PREFIXES = {
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "darktable": "http://darktable.sf.net/",
    "odd": "http://example.org/odd/",
}
HISTORY = """<darktable:history><rdf:Seq>
 <rdf:li darktable:operation="exposure" darktable:params="00ff"/>
 <rdf:li darktable:operation="crop" darktable:params="1234"/>
</rdf:Seq></darktable:history>"""


def xmp(attributes="", elements="", keywords=()):
    prefixes = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _PREFIXES.items())
    if keywords:
        items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
        elements += f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>"
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" {prefixes} {attributes}>{elements}</rdf:Description>
</rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>""".encode()


def exiftool(*arguments):
    need("exiftool")
    command = ["exiftool", "-q", "-overwrite_original", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def read_back(*paths):
    """The XMP of each file."""
    found = json.loads(exiftool("-json", "-n", "-struct", "-XMP:all", "-Warning", *paths))
    for tags in found:
        assert "Warning" not in tags
        del tags["SourceFile"]
        tags.pop("XMPToolkit", None)
    return found
