"""Measuring the values of fields, and the queries that are offered for them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rightful.core.records import Scalar
from rightful.core.vocabulary import RDF, XSD, expand
from rightful.graph.sparql.library import Query
from rightful.ledger.rdf.describe.asking import Asker, variable_for
from rightful.ledger.rdf.describe.results import DescribedField, ValueCount

LISTED = 20
"""How many rows an offered query lists."""
MAX_TALLIES = 500
"""How many pairs of a key and a type one measurement takes. An object that is keyed by ids has any number."""
_NUMBER = "number"
_COMMONEST = 10
_MAX_COLUMNS = 8
_NODE_TYPES = {
    "": "resource",
    expand("gate:JsonObject"): "object",
    expand("gate:JsonList"): "list",
    expand("gate:JsonNull"): "null",
    expand("gate:Redacted"): "redacted",
}
_LITERAL_TYPES = {f"{XSD}string": "text", f"{RDF}langString": "text", f"{XSD}dateTime": "time"}
_DECLARED_TYPES = {
    "number": (_NUMBER, (int, float)),
    "integer": (_NUMBER, (int, float)),
    "text": ("text", (str,)),
    "boolean": ("boolean", (bool,)),
}
_TEXTS_IN_ORDER = "(MIN(STR(?value)) AS ?leastText) (MAX(STR(?value)) AS ?greatestText)"
"""Without STR, Virtuoso may compare texts by the order in which it stored them."""
# Virtuoso takes a boolean for a number, and gives no datatype for a text in a language.
_TYPE_OF_VALUE = (
    'IF(!isLiteral(?value), COALESCE(STR(?class), ""), IF(LANG(?value) != "", STR(xsd:string), '
    f'IF(isNumeric(?value) && DATATYPE(?value) != xsd:boolean, "{_NUMBER}", STR(DATATYPE(?value)))))'
)


class Tally(NamedTuple):
    """The values of one type that one field has."""

    key: tuple[Any, ...]
    type: str
    values: int
    members: int = 0
    """How many different `?member` have them, if the pattern binds that."""
    least: Scalar | None = None
    greatest: Scalar | None = None

    @property
    def is_literal(self) -> bool:
        """Whether the values are texts, numbers or the like, and not nodes."""
        return self.type not in _NODE_TYPES.values()


def measure(asker: Asker, pattern: str, *, by: Sequence[str] = ()) -> list[Tally]:
    """Tally a pattern's `?value` by some variables and by type, the largest first. It may bind a node's `?class`."""
    keys = "".join(f"?{name} " for name in by)
    members = "COUNT(DISTINCT ?member)" if "?member" in pattern.split() else "0"
    rows = asker.rows(
        f"SELECT {keys}?type (COUNT(*) AS ?count) (MIN(?value) AS ?least) (MAX(?value) AS ?greatest) "
        f"({members} AS ?members) {_TEXTS_IN_ORDER} {{ {pattern} BIND ({_TYPE_OF_VALUE} AS ?type) }} "
        f"GROUP BY {keys}?type ORDER BY DESC(?count) {keys}?type LIMIT {MAX_TALLIES}"
    )
    return [_tally_of(row, by) for row in rows]


def _tally_of(row: Mapping[str, Any], by: Sequence[str]) -> Tally:
    key = tuple(row[name] for name in by)
    tally = Tally(key, type=row["type"], values=row["count"], members=row["members"])
    if tally.type in _NODE_TYPES:
        return tally._replace(type=_NODE_TYPES[tally.type])
    type_name = _LITERAL_TYPES.get(tally.type, tally.type.removeprefix(XSD))
    if type_name == "text":
        return tally._replace(type=type_name, least=row["leastText"], greatest=row["greatestText"])
    if type_name == "boolean":  # Virtuoso gives 0 and 1.
        return tally._replace(type=type_name, least=bool(row["least"]), greatest=bool(row["greatest"]))
    return tally._replace(type=type_name, least=_plain(row["least"]), greatest=_plain(row["greatest"]))


def measure_columns(
    asker: Asker, pattern: str, *, record: str, types: Mapping[str, str]
) -> tuple[int, dict[str, list[Tally]]]:
    """Count a pattern's records, and tally properties of which each has at most one value, mostly in one pass.

    `types` gives the declared type of each property. A property that has other values is tallied apart.
    """
    totals = "(COUNT(*) AS ?count)"
    optional = ""
    for n, (term, declared) in enumerate(types.items()):
        value = f"STR(?v{n})" if declared == "text" else f"?v{n}"
        totals += f" (COUNT(?v{n}) AS ?count{n}) (MIN({value}) AS ?least{n}) (MAX({value}) AS ?greatest{n})"
        optional += f" OPTIONAL {{ {record} {term} ?v{n} }}"
    (row,) = asker.rows(f"SELECT {totals} {{ {pattern}{optional} }}")

    tallies = {}
    for n, (term, declared) in enumerate(types.items()):
        type_name, python_types = _DECLARED_TYPES[declared]
        least = row[f"least{n}"]
        greatest = row[f"greatest{n}"]
        if type(least) in python_types and type(greatest) in python_types:
            tallies[term] = [Tally((), type=type_name, values=row[f"count{n}"], least=least, greatest=greatest)]
        else:
            tallies[term] = measure(asker, with_properties(pattern, record=record, properties=f"{term} ?value"))
    return row["count"], tallies


def _plain(value: Scalar) -> Scalar:
    """Turn infinity and NaN into text, since JSON has no such numbers."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def described(name: str, tallies: Sequence[Tally], *, pattern: str, query: Query) -> DescribedField:
    """Put together the tallies of one field, of which the largest comes first."""
    counted = [tally for tally in tallies if tally.type != "null"] or tallies
    ordered = next((tally for tally in tallies if tally.is_literal), None)
    return DescribedField(
        name=name,
        type=" or ".join(dict.fromkeys(tally.type for tally in tallies)) or None,
        count=sum(tally.values for tally in counted),
        least=ordered.least if ordered else None,
        greatest=ordered.greatest if ordered else None,
        pattern=pattern,
        query=query,
    )


def with_commonest(asker: Asker, field: DescribedField) -> DescribedField:
    """Add a field's commonest values. The nodes of JSON are left out, since their IRIs say nothing."""
    pattern = field.pattern
    if "resource" not in (field.type or ""):
        pattern += " FILTER (isLiteral(?value))"
    rows = asker.rows(_counts_by_value(pattern, _COMMONEST))
    return replace(field, commonest=[ValueCount(value=_plain(row["value"]), count=row["count"]) for row in rows])


def is_numeric(tallies: Sequence[Tally]) -> bool:
    """Say whether numbers are the commonest of a field's literals."""
    types = [tally.type for tally in tallies if tally.is_literal]
    return types[:1] == [_NUMBER]


def query_on_values(asker: Asker, tallies: Sequence[Tally], pattern: str, *, of: str, by: str = "") -> Query:
    """Offer totals if most values are numbers, and otherwise the commonest values.

    Args:
        asker: Spells the query.
        tallies: The field's tallies.
        pattern: Binds `?value`.
        of: What the values are, for the question.
        by: The name of a variable of the pattern, by which to group the totals.
    """
    if not is_numeric(tallies):
        return asker.offer(f"Which are the commonest values of {of}?", _counts_by_value(pattern, LISTED))
    if len(tallies) > 1:
        pattern += " FILTER (isNumeric(?value))"
    totals = "(COUNT(?value) AS ?count) (SUM(?value) AS ?sum) (AVG(?value) AS ?mean)"
    if by:
        text = f"SELECT ?{by} {totals} {{ {pattern} }} GROUP BY ?{by} ORDER BY ?{by}"
        return asker.offer(f"What are the totals of {of}, by {by}?", text)
    return asker.offer(f"What are the totals of {of}?", f"SELECT {totals} {{ {pattern} }}")


def _counts_by_value(pattern: str, limit: int) -> str:
    order = f"ORDER BY DESC(?count) ?value LIMIT {limit}"
    return f"SELECT ?value (COUNT(*) AS ?count) {{ {pattern} }} GROUP BY ?value {order}"


class Column(NamedTuple):
    """A field that has at most one value for each record."""

    name: str
    path: str
    """The property path from the record to the value."""
    is_always_there: bool


def with_properties(pattern: str, *, record: str, properties: str) -> str:
    """Add some properties of a record to a pattern: in its first statement, if that is about the record."""
    if pattern.startswith(f"{record} "):
        return f"{record} {properties} ;{pattern.removeprefix(record)}"
    return f"{record} {properties} . {pattern}"


def listing(pattern: str, *, first: Sequence[str], record: str, columns: Sequence[Column], order: str = "") -> str:
    """Write a query that has a row for each solution of a pattern: some of its variables, then a record's fields."""
    variables = list(first)
    required = []
    optional = ""
    for column in columns[:_MAX_COLUMNS]:
        variable = variable_for(column.name, [*variables, *pattern.split()])
        variables.append(variable)
        if column.is_always_there:
            required.append(f"{column.path} {variable}")
        else:
            optional += f" OPTIONAL {{ {record} {column.path} {variable} }}"
    where = pattern.removesuffix(" .") + optional
    if required:
        where = with_properties(where, record=record, properties=" ; ".join(required))
    text = f"SELECT {' '.join(variables)} {{ {where} }}"
    if order:
        text += f" ORDER BY {order}"
    return f"{text} LIMIT {LISTED}"
