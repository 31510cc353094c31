"""The one parser of XML. It expands no entity, and loads nothing that a document refers to."""

from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element


class NotXmp(ValueError):
    """The message can follow "it is"."""


def parse_xml(
    document: bytes, *, encoding: str | None = None, as_written: bool = False, lenient: bool = False
) -> Element:
    """`as_written` keeps the comments and the instructions, for a document that is written back.

    `lenient` also takes a text of over 10 MB and a namespace that is no URI, which are
    well-formed, but which lxml could not copy.
    """
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        encoding=encoding,
        remove_comments=not as_written,
        remove_pis=not as_written,
        huge_tree=lenient,
        recover=lenient,
    )
    try:
        root = etree.fromstring(document, parser)
    except etree.XMLSyntaxError:
        root = None
    errors = parser.error_log.filter_from_errors()
    # A brace ends the namespace in a name as lxml spells it, so no name in that one can be read.
    if root is None or any(e.type_name != "WAR_NS_URI" or "}" in e.message for e in errors):
        raise NotXmp("not well-formed XML")
    if (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():  # type: ignore[union-attr]
        raise NotXmp("not XMP")
    return root


def has_document_type(root: Element) -> bool:
    return bool(root.getroottree().docinfo.internalDTD)
