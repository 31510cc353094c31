"""The tags that desktops keep in a file's extended attributes, such as a rating or a comment.

We keep no list of those. Every attribute of the user's is a tag, unless it is known to be none.
"""

import re
from collections.abc import Collection, Mapping

from axdup.display import quote

_WRITTEN = (
    r"mime_type|charset|creator|crtime.*|rsync\.%.*|(?:fuse)?overlay(?:fs)?\..*|mergerfs\..*",
    r"DOSATTRIB|SAMBA_PAI|cifs\..*|(?:shatag|checksum|rmlint)\..*",
    r"com\.apple\.(?:lastuseddate#PS|macl|provenance|TextEncoding)",
)
_FETCHED = (
    r"xdg\.(?:origin|referrer)\..*|xdg\.robots\..*|Zone\.Identifier|etag",
    r"com\.apple\.(?:quarantine|metadata.kMDItem(?:WhereFroms|DownloadedDate))",
)
_SYNCED = (r"(?:com\.)?dropbox\..*|(?:nextcloud|owncloud|syncthing|seafile)\..*",)
# Samba stores a stream of Windows or macOS as "user.DosStream.NAME:$DATA".
_NO_TAG = re.compile(
    rf"user\.(?:DosStream\.)?(?:{'|'.join((*_WRITTEN, *_FETCHED, *_SYNCED))})(?::\$DATA)?"
)
_KEYWORDS = "user.xdg.tags"


def is_tag(name: str) -> bool:
    return name.startswith("user.") and not _NO_TAG.fullmatch(name)


def as_tags(attributes: Mapping[str, bytes]) -> frozenset[str]:
    """Each as "name=value", so that a file lacks nothing of another's if it has a superset."""
    return frozenset(
        f"{name}={part.hex()}"
        for name, value in attributes.items()
        for part in (value.split(b",") if name == _KEYWORDS else [value])
    )


def lacking(ours: Collection[str], theirs: Collection[str]) -> str:
    """In words, the attributes in which `theirs` lacks something. Empty if there are none."""
    names = sorted({quote(tag.rpartition("=")[0]) for tag in ours if tag not in theirs})
    if not names:
        return ""
    return f"the extended attribute{'s' if len(names) > 1 else ''} {', '.join(names)}"
