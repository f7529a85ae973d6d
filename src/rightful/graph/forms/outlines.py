"""The outline of an entry: its stored text, with a mark in the place of each value.

    <Claim1> a alg:Claim,prov:Entity;core:name "warm";alg:confidence 0.8e0;alg:revises <urn:rightful:3fa9.../Claim2> .
    <Claim1> a alg:Claim,prov:Entity;core:name QUOTED;alg:confidenceBARE;alg:revises CITEDClaimCITED .

Only a value that is well formed, and spelt in the one way in which Rightful spells it, is taken out. Whatever else the
text holds stays in the outline, which `Records` then refuses. So a fault in the writing of Turtle reaches the engine.
"""

import re
from typing import Literal, NamedTuple, TypeAlias

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.vocabulary import PREFIXES

Kind: TypeAlias = Literal["reference", "string", "time", "number", "decimal", "boolean"]
"""A `number` is an integer or a double that a float holds exactly. A decimal may have any length."""

# The marks are control characters, which no string may hold unescaped.
CITED = "\x01"
_QUOTED = "\x02"
_BARE = "\x03"
_AS_TIME = "^^xsd:dateTime"

# It captures a reference without its scheme, and within that the name of its class.
_CITED_RECORD = re.compile(rf"<{SCHEME}([0-9a-f]{{{TRANSACTION_DIGITS}}}/([A-Za-z]++)[0-9]*+)>")
_PLAIN_CHARACTERS = r'[^\x00-\x1f"<\\]*+'
_STRING = re.compile(rf'"({_PLAIN_CHARACTERS}(?:\\(?:["\\]|u00[01][0-9A-F]|u003C){_PLAIN_CHARACTERS})*+)"')
_INTEGER_OR_DOUBLE = r"-?+(?:0|[1-9][0-9]{0,14}+)(?:(?:\.[0-9]{1,24}+)?+e[+-]?+[0-9]{1,2}+)?+"
_BARE_VALUE = re.compile(rf" (?=[-0-9tf])({_INTEGER_OR_DOUBLE}|-?+[0-9]++\.[0-9]++|true|false)(?=[; ])")

# What this leaves of a bare value tells its datatype and nothing else: `true` and `false` both become `be`.
_TO_DATATYPE = bytes.maketrans(b"tf", b"bb")
_NOT_OF_DATATYPE = b"0123456789+-ruals"
_KIND_OF_BARE: dict[bytes, Kind] = {b"": "number", b"e": "number", b".e": "number", b".": "decimal", b"be": "boolean"}

_NAME = r"[A-Za-z0-9_-]+"
_PREFIXED_NAME = rf"[a-z]+:{_NAME}"
_START_OF_RECORD = re.compile(rf"<({_NAME})> a ({_PREFIXED_NAME}),({_PREFIXED_NAME})")
_VALUE = rf"(?:<{_NAME}>|{CITED}[A-Za-z]+{CITED}|{_QUOTED}(?:{re.escape(_AS_TIME)})?)"
_USERS_PROPERTY = r"<https?://(?:[\w#:-]|\.(?!\.)|/(?!\.))+>"
_PROPERTY = re.compile(rf"({_PREFIXED_NAME}|{_USERS_PROPERTY})(?:{_BARE}| ({_VALUE}(?:,{_VALUE})*))")


class Outline(NamedTuple):
    """An entry without its values. It holds names of classes and properties, and nothing that could be erased."""

    text: str
    bare_datatypes: bytes
    quoted_count: int
    cited_count: int


class Slot(NamedTuple):
    """The place of one value.

    Attributes:
        position: Where it is among the literals that `take_apart` gives. A reference has none.
        has_siblings: Whether its record has other values of the same property.
    """

    classes: tuple[str, str]
    property: str
    kind: Kind
    position: int | None
    has_siblings: bool


class Unreadable(Exception):
    """An outline holds something that Rightful does not usually write."""


def take_apart(body: str) -> tuple[Outline, list[str], list[str]]:
    """Split an entry into its outline, the texts of its literals, and its references to other entries.

    The literals in quotes come first, with their escapes. A reference is given without its scheme.
    """
    parts = _CITED_RECORD.split(body)
    cited = parts[1::3]
    del parts[1::3]

    parts = _STRING.split(CITED.join(parts))
    quoted = parts[1::2]

    parts = _BARE_VALUE.split(_QUOTED.join(parts[::2]))
    bare = parts[1::2]

    datatypes = " ".join(bare).encode().translate(_TO_DATATYPE, _NOT_OF_DATATYPE)
    # Each bare value ends in a space here, so that one integer differs from no value at all.
    datatypes += b" " if bare else b""
    return Outline(_BARE.join(parts[::2]), datatypes, len(quoted), len(cited)), quoted + bare, cited


class Records:
    """What an outline says of its records. Classes and properties are full IRIs.

    Raises:
        Unreadable: The outline is not one record a line, with nothing but marks and references for values.
    """

    def __init__(self, outline: Outline) -> None:
        self.names: set[str] = set()
        self.classes: set[str] = set()
        self.slots: list[Slot] = []
        bare_kinds = [_KIND_OF_BARE[datatype] for datatype in outline.bare_datatypes.split(b" ")[:-1]]
        self._bare = enumerate(bare_kinds, start=outline.quoted_count)
        self._quoted = iter(range(outline.quoted_count))

        text = outline.text
        # If the text itself held a mark, there are more marks than values.
        marks = (text.count(CITED), text.count(_QUOTED), text.count(_BARE))
        if marks != (2 * outline.cited_count, outline.quoted_count, len(bare_kinds)) or not text.endswith(" .\n"):
            raise Unreadable
        for line in text.removesuffix(" .\n").split(" .\n"):
            self._read_record(line)

    def _read_record(self, line: str) -> None:
        start, *properties = line.split(";")
        match = _START_OF_RECORD.fullmatch(start)
        if match is None or match[1] in self.names:
            raise Unreadable
        self.names.add(match[1])
        classes = (_iri_of(match[2]), _iri_of(match[3]))
        self.classes.update(classes)

        seen = set()
        for written in properties:
            match = _PROPERTY.fullmatch(written)
            if match is None or (iri := _iri_of(match[1])) in seen:
                raise Unreadable
            seen.add(iri)
            values = (match[2] or _BARE).split(",")
            for value in values:
                position, kind = self._next_value(value)
                self.slots.append(Slot(classes, iri, kind, position, has_siblings=len(values) > 1))

    def _next_value(self, written: str) -> tuple[int | None, Kind]:
        if written == _BARE:
            return next(self._bare)
        if written == _QUOTED:
            return next(self._quoted), "string"
        if written.startswith(_QUOTED):
            return next(self._quoted), "time"
        return None, "reference"


def _iri_of(term: str) -> str:
    if term.startswith("<"):
        return term[1:-1]
    prefix, _, name = term.partition(":")
    if prefix not in PREFIXES:
        raise Unreadable
    return PREFIXES[prefix] + name
