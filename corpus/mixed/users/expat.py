"""Parses elements with more attributes than expat's first table holds, and nested entities."""

from xml.etree import ElementTree
from xml.parsers import expat

for count in (1, 20, 500):
    attributes = " ".join(f'n:a{index}="{index}"' for index in range(count))
    print(len(ElementTree.fromstring(f'<e xmlns:n="urn:n" {attributes}/>').attrib))


def read_entity(context: str, *_: str | None) -> int:
    parser.ExternalEntityParserCreate(context).Parse("<inner>text</inner>", True)
    return 1


parser = expat.ParserCreate()
parser.StartElementHandler = print
parser.ExternalEntityRefHandler = read_entity
# expat does not know this encoding, so Python fills in a record with callbacks for it.
parser.Parse(
    b'<?xml version="1.0" encoding="koi8-r"?>'
    b'<!DOCTYPE e [<!ENTITY x SYSTEM "x">]><e a="\xc1">&x;</e>',
    True,
)
