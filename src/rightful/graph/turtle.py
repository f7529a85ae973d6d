"""The stored form of records: Turtle, one record a line, with the fixed prefixes and relative to the run's IRI.

`<` is escaped in every literal, so that whatever stands between angle brackets is a reference. Readers rely on this
to find one record, or the records that an entry cites, without parsing the whole entry.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyoxigraph as ox

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import Record, Scalar
from rightful.core.vocabulary import PREFIXES, TURTLE_PREFIXES, XSD

_PART = re.compile(r'(?:[^;"]++|"(?:[^"\\]++|\\.)*+")++')  # What stands between semicolons that are in no literal.
_CITED = re.compile(f"<({SCHEME}[^>]+)>")
_RELATIVE = re.compile(r"<(\w+)>")
_CITED_RUN = re.compile(f"<{SCHEME}(.{{{TRANSACTION_DIGITS}}})")
_GROUND_LISTS = re.compile(r";prov:(?:wasDerivedFrom|hadMember) (<[^;]*>)")
_DERIVATIONS = re.compile(r"\n<(\w+)>[^\n]*;prov:(?:wasDerivedFrom|hadMember) <([^; ]*)>")
_SHORT = {iri: prefix for prefix, iri in PREFIXES.items()}


_READERS: dict[str, Callable[[str], Scalar]] = {
    XSD + "boolean": lambda text: text in ("true", "1"),
    XSD + "integer": int,
    XSD + "double": float,
    XSD + "decimal": Decimal,
    XSD + "dateTime": datetime.fromisoformat,
}


def write(run: str, records: Iterable[Record]) -> str:
    """The body of an entry. A property whose value is None or an empty tuple is left out."""
    parts = [f"<{record.iri}> a {record.type},{record.prov_type}{record.turtle()} .\n" for record in records]
    return "".join(parts).replace(f"<{SCHEME}{run}/", "<")


def document(bodies: Iterable[tuple[str, str]]) -> str:
    """One Turtle document from entries, each given as its run and its body."""
    return TURTLE_PREFIXES + "".join([f"@base <{SCHEME}{run}/> .\n{body}" for run, body in bodies])


def term_of(text: str, *, lenient: bool = False) -> Any:
    """The term that is written in N-Triples syntax."""
    return next(ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES, lenient=lenient)).object


def value_of(term: object) -> Scalar:
    """The Python value of an IRI or a literal. A datatype that Rightful does not write comes back as its text."""
    if isinstance(term, ox.Literal):
        return _READERS.get(term.datatype.value, str)(term.value)
    return Iri(term.value if isinstance(term, ox.NamedNode) else term)


@lru_cache(maxsize=4096)
def prefixed(iri: str) -> str:
    """The prefixed name of a term, or its IRI when the namespace is not ours."""
    namespace, mark, local = iri.rpartition("#")
    prefix = _SHORT.get(namespace + mark)
    return f"{prefix}:{local}" if prefix else iri


def read_line(run: str, line: str) -> Record:
    """The record on one line of a body."""
    kind, role, *rest = ox.parse(document([(run, line)]), ox.RdfFormat.TURTLE)
    properties: dict[str, Any] = {}
    for quad in rest:
        name, value = prefixed(quad.predicate.value), value_of(quad.object)
        before = properties.get(name)
        properties[name] = value if before is None else (*before, value) if type(before) is tuple else (before, value)
    kind_name, role_name = (prefixed(str(value_of(quad.object))) for quad in (kind, role))
    return Record.of(Iri(value_of(kind.subject)), kind_name, properties, role_name)


def as_read(record: Record) -> Record:
    """What `read_line` would give for a record that was written, without the parsing."""
    properties: dict[str, Any] = {}
    for name in record.properties:
        if values := record.all(name):
            if type(values[0]) is datetime:
                values = tuple([value.astimezone(UTC) for value in values])
            properties[name] = values if len(values) > 1 else values[0]
    return Record.of(record.iri, record.type, properties, record.prov_type)


def read(run: str, body: str) -> list[Record]:
    """Every record of a body, in the order of minting."""
    return [read_line(run, line) for line in body.split("\n") if line]


def find(iri: Iri, body: str) -> Record | None:
    """One record of a body."""
    line = line_of(iri, body)
    return None if line is None else read_line(iri.transaction, line)


def line_of(iri: Iri, body: str) -> str | None:
    """The line of a body that holds one record."""
    start = ("\n" + body).find(f"\n<{iri.local}> ")
    return None if start < 0 else body[start : body.index("\n", start)]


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
    """The name, within its run, of the record on a line."""
    return line[1 : line.find(">")]


def names_in(body: str) -> set[str]:
    """The names of the records of its own run that a body describes or refers to."""
    return set(_RELATIVE.findall(body))


def cited(body: str) -> set[str]:
    """The IRIs of the records of other runs that a body refers to."""
    return set(_CITED.findall(body))


def derivations(run: str, body: str) -> Iterator[tuple[str, list[str]]]:
    """Each record of a body that has grounds, with them, in the order of minting."""
    base = f"{SCHEME}{run}/"
    for name, listed in _DERIVATIONS.findall("\n" + body):
        yield base + name, [iri if iri.startswith(SCHEME) else base + iri for iri in listed.split(">,<")]


def grounds(run: str, line: str) -> list[str]:
    """The records on which one line's record rests directly."""
    names = [name for listed in _GROUND_LISTS.findall(line) for name in listed[1:-1].split(">,<")]
    return [name if name.startswith(SCHEME) else f"{SCHEME}{run}/{name}" for name in names]


def ground_runs(body: str) -> set[str]:
    """The other runs on which a body's records rest directly."""
    return set(_CITED_RUN.findall("".join(_GROUND_LISTS.findall(body))))
