"""The stored form of records: Turtle, one record a line, with fixed prefixes and relative to the transaction's IRI.

The body of an entry looks like this:

    <Claim1> a alg:Claim,prov:Entity;core:name "warm";prov:wasDerivedFrom <Event1>,<urn:rightful:3fa9.../Row1> .

`<Event1>` is a record of the same transaction, and a full IRI is a record of another. `<` and line breaks are escaped
in every literal, so whatever stands between angle brackets is a reference. That lets the functions here read a record,
or find its references, by regular expression, which is far faster than parsing. They are only for bodies that `write`
made, and `read_line` refuses any other form of Turtle.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import Record, Scalar, Value
from rightful.core.vocabulary import PREFIXES, TURTLE_PREFIXES, XSD

EntryBody: TypeAlias = tuple[str, str]
"""The digest of an entry's transaction, and the Turtle of its records."""

# What stands between two semicolons that are in no literal: a run of other characters and whole quoted strings.
_PART = re.compile(r'(?:[^;"]++|"(?:[^"\\]++|\\.)*+")++')
# A property with the semicolon before it. It captures the term, and its values as they are written.
_PROPERTY = re.compile(rf";(\S+) ({_PART.pattern})")
# A reference to a record of another transaction, `<urn:rightful:3fa9.../Row1>`. It captures the IRI.
_CITED_RECORD = re.compile(f"<({SCHEME}[^>]+)>")
# The start of such a reference. It captures the transaction's digest.
_CITED_TRANSACTION = re.compile(f"<{SCHEME}(.{{{TRANSACTION_DIGITS}}})")
# A record of the body's own transaction, `<Event1>`. It captures the name.
_LOCAL_NAME = re.compile(r"<(\w+)>")
# The same at the start of a line, where the record is described and not just referred to.
_MINTED_NAME = re.compile(r"\n<(\w+)>")
# The start of a line, `<Claim1> a alg:Claim,prov:Entity`. It captures the record's class and its PROV class.
_MINTED_TYPES = re.compile(r"\n<\w+> a ([\w:]+),([\w:]+)")
# The middle of that, `> a alg:Claim,`. It captures the record's class.
_MINTED_CLASS = re.compile(r"> a (\w+:\w+),")
# A property that names grounds, `;prov:wasDerivedFrom <Event1>,<Row1>`. It captures the list, with its brackets.
_GROUND_LIST = re.compile(r";prov:(?:wasDerivedFrom|hadMember) (<[^;]*>)")
# A line that has such a property. It captures the record's name, and the list without its outer brackets.
_DERIVATION = re.compile(r"\n<(\w+)>[^\n]*;prov:(?:wasDerivedFrom|hadMember) <([^; ]*)>")
# A part that has one number, `field:value 9.4e0`. It captures the prefix, the local name and the number.
_NUMBER_PROPERTY = re.compile(r"(\w+):(\S+) (-?\d[\d.e+-]*)")
_BETWEEN_REFERENCES = ">,<"

# All that `write` can write: names, IRIs, strings, times, booleans and numbers.
_NAME = r"[a-z]++:[^\s;,<>\"\\]++"
_REFERENCE = r'<[^\x00-\x20<>"{}|^`\\]++>'
_STRING = r'"(?:[^"\\\n\r]++|\\["\\]|\\u00[0-7][0-9A-F])*+"'
_TIME_TYPE = "^^xsd:dateTime"
_NUMBER = r"-?[0-9]++(?:\.[0-9]++)?(?:e[+-]?[0-9]++)?"
_VALUE = rf"{_REFERENCE}|{_STRING}(?:{re.escape(_TIME_TYPE)})?|true|false|{_NUMBER}"
# A whole line. It captures the record's reference, its class, its PROV class and its properties.
_LINE = re.compile(rf"({_REFERENCE}) a ({_NAME}),({_NAME})(;.*)? \.\n?")
# The next value, with its term, or with a comma if it belongs to the last one. Anything else captures nothing.
_NEXT_VALUE = re.compile(rf"(?:;({_NAME}|{_REFERENCE}) |,)({_VALUE})|.+")

_PREFIX_OF_NAMESPACE = {namespace: prefix for prefix, namespace in PREFIXES.items()}
_READER_OF_DATATYPE: dict[str, Callable[[str], Scalar]] = {
    XSD + "boolean": lambda text: text in ("true", "1"),
    XSD + "integer": int,
    XSD + "double": float,
    XSD + "decimal": Decimal,
    XSD + "dateTime": datetime.fromisoformat,
}


def write(transaction: str, records: Iterable[Record]) -> str:
    """Return the body of an entry. A property whose value is None or an empty tuple is left out."""
    base = f"{SCHEME}{transaction}/"
    statements = [record.turtle(base) for record in records]
    # The empty statement gives the last real one its full stop.
    return " .\n".join([*statements, ""])


def document(bodies: Iterable[EntryBody]) -> str:
    """Join the bodies of some entries into one Turtle document."""
    parts = [f"@base <{SCHEME}{transaction}/> .\n{body}" for transaction, body in bodies]
    return TURTLE_PREFIXES + "".join(parts)


def term_of(text: str, *, lenient: bool = False) -> Any:
    """Parse one RDF term that is written in N-Triples syntax."""
    quads = ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES, lenient=lenient)
    return next(quads).object


def value_of(term: object) -> Scalar:
    """Return the Python value of an IRI or a literal. A datatype that Rightful never writes comes back as its text."""
    if isinstance(term, ox.Literal):
        read_literal = _READER_OF_DATATYPE.get(term.datatype.value, str)
        return read_literal(term.value)
    if isinstance(term, ox.NamedNode):
        return Iri(term.value)
    return Iri(term)


@lru_cache(maxsize=4096)
def prefixed(iri: str) -> str:
    """Return the prefixed name of a term, or its IRI when the namespace is not ours."""
    namespace, hash_sign, local = iri.rpartition("#")
    prefix = _PREFIX_OF_NAMESPACE.get(namespace + hash_sign)
    if prefix is None:
        return iri
    return f"{prefix}:{local}"


def read_line(transaction: str, line: str) -> Record:
    """Read the record on one line of a body.

    Raises:
        SyntaxError: The line is not of the form that `write` gives.
    """
    base = f"{SCHEME}{transaction}/"
    match = _LINE.fullmatch(line)
    if match is None:
        raise SyntaxError("a line is not a record")
    reference, record_type, prov_type, written_properties = match.groups("")

    properties: dict[str, Value] = {}
    repeated: dict[str, list[Any]] = {}
    term = ""
    for written_term, written in _NEXT_VALUE.findall(written_properties):
        if not written:
            raise SyntaxError(f"a property of {reference} is not written as Rightful writes one")
        if written_term:
            term = _term_written_as(written_term)
        value = _value_written_as(written, base)
        if term not in properties:
            properties[term] = value
        elif term in repeated:
            repeated[term].append(value)
        else:
            repeated[term] = [properties[term], value]
    for term, values in repeated.items():
        properties[term] = tuple(values)

    iri = Iri(_value_written_as(reference, base))
    return Record.of(iri, _term_written_as(record_type), properties, _term_written_as(prov_type))


@lru_cache(maxsize=4096)
def _term_written_as(written: str) -> str:
    """Read a prefixed name, or a user's IRI. Records then share one string for each term."""
    if written.startswith("<"):
        return prefixed(written[1:-1])
    if written.partition(":")[0] not in PREFIXES:
        raise SyntaxError(f"the prefix of {written} is unknown")
    return written


def _value_written_as(written: str, base: str) -> Scalar:
    """Read one value that matches `_VALUE`."""
    first = written[0]
    if first == "<":
        name = written[1:-1]
        return Iri(name if ":" in name else base + name)
    if first == '"':
        if written[-1] == '"':
            return plain(written)
        return datetime.fromisoformat(written[1 : -len(_TIME_TYPE) - 1])
    if written in ("true", "false"):
        return written == "true"
    if "e" in written:
        return float(written)
    if "." in written:
        return Decimal(written)
    return int(written)


def as_read(record: Record) -> Record:
    """Return what `read_line` would give for a record once it was written, without the parsing."""
    properties: dict[str, Value] = {}
    for term, value in record.properties.items():
        if isinstance(value, tuple):
            if len(value) > 1:
                properties[term] = tuple([_as_stored(member) for member in value])
            elif value:
                properties[term] = _as_stored(value[0])
        elif value is not None:
            properties[term] = _as_stored(value)
    return record.with_properties(properties)


def _as_stored(value: Scalar) -> Scalar:
    if type(value) is datetime:
        return value.astimezone(UTC)
    return value


def read(transaction: str, body: str) -> list[Record]:
    """Read every record of a body, in the order of minting."""
    return [read_line(transaction, line) for line in body.split("\n") if line]


def find(iri: Iri, body: str) -> Record | None:
    """Read one record of a body, or return None if it is not there."""
    line = line_of(iri, body)
    if line is None:
        return None
    return read_line(iri.transaction, line)


def line_of(iri: Iri, body: str) -> str | None:
    """Find the line of a body that holds one record."""
    start = ("\n" + body).find(f"\n<{iri.local}> ")
    if start < 0:
        return None
    return body[start : body.index("\n", start)]


def differing(body: str, other: str) -> list[str]:
    """Name the records that two bodies do not state alike. The order of a record's properties does not count."""
    if body == other:
        return []
    lines = set(body.split("\n"))
    other_lines = set(other.split("\n"))
    ours = {_parts(line) for line in lines - other_lines}
    theirs = {_parts(line) for line in other_lines - lines}
    return sorted({name_on(start) for start, _ in ours ^ theirs})


def _parts(line: str) -> tuple[str, tuple[str, ...]]:
    """Split a record's line into its name and classes, and its sorted properties."""
    start, *properties = _PART.findall(line.removesuffix(" .")) or [""]
    return start, tuple(sorted(properties))


def name_on(line: str) -> str:
    """Return the name, within its transaction, of the record on a line."""
    return line[1 : line.find(">")]


def text_on(line: str, term: str) -> str | None:
    """Read a property that has one string from a record's line, without parsing the others."""
    written = values_on(line).get(term, "")
    return plain(written) if written.startswith('"') else None


def values_on(line: str) -> dict[str, str]:
    """Split a record's line into its properties, with their values as they are written. `plain` reads one."""
    return dict(_PROPERTY.findall(line.removesuffix(" .")))


def plain(written: str) -> str:
    """Turn one written value into text, without its quotes, datatype or brackets."""
    if written.startswith('"'):
        quoted = written[: written.rindex('"') + 1]
        # The escapes that `write` uses are also JSON's.
        return json.loads(quoted) if "\\" in quoted else quoted[1:-1]
    if written.startswith("<"):
        return written[1:-1]
    return written.removesuffix("e0")


def time_on(line: str, term: str) -> datetime | None:
    """Read a property that has one time from a record's line, without parsing the others."""
    # No literal can hold this, since a quote in one is escaped and its closing quote has no digit after it.
    match = re.search(rf';{term} "(\d[^"]+)"', line)
    if match is None:
        return None
    return datetime.fromisoformat(match[1])


def numbers_on(line: str, prefix: str) -> dict[str, float]:
    """Read the properties of a namespace that have one number, by their local names, without parsing the others."""
    numbers = {}
    for part in _PART.findall(line.removesuffix(" .")):
        if part.startswith(prefix) and (match := _NUMBER_PROPERTY.fullmatch(part)) and match[1] == prefix:
            numbers[match[2]] = float(match[3])
    return numbers


def first_link(body: str, term: str) -> str | None:
    """Find the first record that a body refers to by a term. One of its own transaction is given by its name."""
    start = body.find(f";{term} <")
    if start < 0:
        return None
    start = body.index("<", start) + 1
    return body[start : body.index(">", start)]


def names_in(body: str) -> set[str]:
    """Find the names of the records of its own transaction that a body describes or refers to."""
    return set(_LOCAL_NAME.findall(body))


def minted_names(body: str) -> frozenset[str]:
    """Find the names of the records that a body describes."""
    return frozenset(_MINTED_NAME.findall("\n" + body))


def minted_types(body: str) -> list[tuple[str, str]]:
    """Find the class and the PROV class of each record of a body, as prefixed names."""
    return _MINTED_TYPES.findall("\n" + body)


def minted_classes(text: str) -> set[str]:
    """Find the prefixed names of the classes of which a body, or a whole document, has records."""
    return set(_MINTED_CLASS.findall(text))


def mints_with_prefix(body: str, prefix: str) -> bool:
    """Say whether a body has a record whose class has this prefix."""
    return f"> a {prefix}:" in body


def cited(body: str) -> set[str]:
    """Find the IRIs of the records of other transactions that a body refers to."""
    return set(_CITED_RECORD.findall(body))


def derivations(transaction: str, body: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the IRI of each record of a body that has grounds, and those of its grounds, in the order of minting."""
    base = f"{SCHEME}{transaction}/"
    for name, references in _DERIVATION.findall("\n" + body):
        yield base + name, _absolute(references, base)


def grounds(transaction: str, line: str) -> list[str]:
    """Find the IRIs of the records on which one line's record rests directly."""
    iris: list[str] = []
    for references in _GROUND_LIST.findall(line):
        iris += _absolute(references[1:-1], f"{SCHEME}{transaction}/")
    return iris


def links(transaction: str, line: str, term: str) -> list[str]:
    """Find the IRIs of the records to which one line's record refers by a term."""
    written = values_on(line).get(term, "")
    if not written.startswith("<"):
        return []
    return _absolute(written[1:-1], f"{SCHEME}{transaction}/")


def _absolute(references: str, base: str) -> list[str]:
    """Turn a list of references, less its outer brackets, into full IRIs."""
    return [name if name.startswith(SCHEME) else base + name for name in references.split(_BETWEEN_REFERENCES)]


def ground_transactions(body: str) -> set[str]:
    """Find the digests of the other transactions on which a body's records rest directly."""
    references = "".join(_GROUND_LIST.findall(body))
    return set(_CITED_TRANSACTION.findall(references))
