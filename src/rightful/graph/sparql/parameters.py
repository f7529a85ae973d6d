"""A query's parameters: how its header declares them, and how values are bound to them.

A value is bound as a term and never pasted into the text. An unbound variable matches everything, so a declared
parameter is left unbound only if it is declared as optional.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache

import pyoxigraph as ox

from rightful.core.errors import BadInput, one_of, suggest
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.vocabulary import KNOWN_PREFIXES, expand
from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Edit, Kind, Token

MAX_DEPTH = 200

_EXAMPLE_BY_KIND = {"iri": "alg:Action", "text": "press-1", "number": "0.8", "time": "2026-03-02T14:05:00Z"}
_KIND_BY_NAMED = {
    "branch": "text",
    "call": "iri",
    "contract": "text",
    "conversation": "text",
    "entity": "text",
    "purpose": "text",
    "record": "iri",
    "tool": "text",
    "topic": "text",
}
"""What a parameter may be declared to name, with the kind of its value. Each has a query in `queries/names`."""
_MAX_CACHED_LENGTH = 10_000
# As in `$limit (number) = 10: how many rows to give`.
_DECLARATION = re.compile(
    r"\$(?P<name>\w++)\s*+"
    r"(?:\((?P<kind>[\w|-]+)(?P<optional>,\s*optional)?\))?\s*+"
    r"(?:=\s*(?P<default>\S+)\s*(?=:(?:\s|$)))?"
    r":\s*(?P<description>.*)"
)
_NUMBER = re.compile(r"[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


class Typed(str):
    """A value typed on a command line. Where its parameter is not declared, its look decides its kind."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class QueryParameter:
    """A parameter, as a query's header declares it.

    Attributes:
        name: Its variable, without the `$`.
        kind: `iri`, `text`, `number` or `time`, or None to go by the value.
        description: What it stands for.
        default: Its value when none is given. A parameter with no default must be given. That of an optional one is
            empty, and it then matches everything.
        choices: The texts that it may be, if it is limited to some.
        names: What it must name in the store, such as `branch` or `conversation`, if anything.
    """

    name: str
    kind: str | None
    description: str
    default: str | None = None
    choices: tuple[str, ...] = ()
    names: str | None = None


def read_declaration(comment: str) -> QueryParameter | None:
    """Read a line of a query's header as a parameter, or return None if it declares none."""
    match = _DECLARATION.fullmatch(comment)
    if match is None:
        return None
    name = match["name"]
    kind = match["kind"]
    choices: tuple[str, ...] = ()
    if kind and "|" in kind:
        choices = tuple(kind.split("|"))
        kind = "text"
    names = None
    if kind in _KIND_BY_NAMED:
        names = kind
        kind = _KIND_BY_NAMED[kind]
    if kind and kind not in _EXAMPLE_BY_KIND:
        kinds = ", ".join([*_EXAMPLE_BY_KIND, *_KIND_BY_NAMED])
        raise BadInput("bad-query", f"${name} has the kind {kind!r}. The kinds are {kinds}.")
    default = match["default"]
    if match["optional"] and default is None:
        default = ""
    return QueryParameter(
        name=name, kind=kind, description=match["description"], default=default, choices=choices, names=names
    )


def bind_parameters(
    text: str, *, parameters: Iterable[QueryParameter], given: Mapping[str, Scalar], resolve: Callable[[str], str]
) -> tuple[str, dict[str, str]]:
    """Return the text to run, and each parameter's term in N-Triples syntax. `resolve` turns a short id into an IRI."""
    query = _read_cached(text) if len(text) <= _MAX_CACHED_LENGTH else _QueryText(text)
    declared = {parameter.name: parameter for parameter in parameters}
    values = _values_to_bind(query, declared=declared, given=given)

    terms = {}
    numbers = set()
    for name, value in values.items():
        declared_kind = declared[name].kind if name in declared else None
        kind = declared_kind or _kind_of(value)
        try:
            terms[name] = str(_term(value, kind=kind, resolve=resolve))
        except (ValueError, TypeError, OverflowError):
            message = f"${name} takes a value of the kind {kind}, such as {_EXAMPLE_BY_KIND[kind]}, and not {value!r}."
            raise BadInput("bad-parameter", message, parameter=name) from None
        if kind == "number" and not isinstance(value, bool):
            numbers.add(name)
    return query.for_planner(terms, numbers), terms


@dataclass
class _Group:
    """A pair of braces. `projected` is None unless it is a sub-select."""

    used: set[str] = field(default_factory=set)
    projected: set[str] | None = None


class _QueryText:
    """What binding needs to know of a query's text."""

    def __init__(self, text: str) -> None:
        self.text = text

    def _outline(self) -> Iterable[Token]:
        # The tokens of a long text would fill the memory, so they are read again each time.
        if len(self.text) > _MAX_CACHED_LENGTH:
            return syntax.outline(self.text)
        return self._kept_outline

    @cached_property
    def _kept_outline(self) -> list[Token]:
        return list(syntax.outline(self.text))

    def check_scope(self, name: str) -> None:
        """Refuse a sub-select that uses a parameter without projecting it. There it would match everything."""
        if name in self._hidden_variables:
            raise BadInput("bad-query", f"A sub-select uses ${name}, so it must list ${name} after its SELECT.")

    @cached_property
    def _hidden_variables(self) -> set[str]:
        """The variables that some sub-select uses and does not project."""
        hidden: set[str] = set()
        groups = [_Group()]  # The first stands for all that is outside braces.
        projection = None
        previous = ""
        for token in self._outline():
            if token.kind is Kind.VARIABLE:
                groups[-1].used.add(token.text[1:])
                if projection is not None:
                    projection.add(token.text[1:])
            elif token.text == "{":
                if len(groups) > MAX_DEPTH:
                    raise BadInput("too-large", f"A query with parameters may nest {MAX_DEPTH} groups at most.")
                groups.append(_Group())
                projection = None
            elif token.text == "}" and len(groups) > 1:
                closed = groups.pop()
                if closed.projected is not None:
                    hidden |= closed.used - closed.projected
                groups[-1].used |= closed.used
                projection = None
            elif previous == "{" and token.keyword == "SELECT" and not token.space.strip():
                projection = set[str]()
                groups[-1].projected = projection
            previous = token.text
        return hidden

    def for_planner(self, names: Collection[str], numbers: Collection[str]) -> str:
        """Rewrite the text to say that these variables are bound, and that some of them are numbers.

        Oxigraph plans a query before it substitutes. For a variable that no pattern binds, it takes BOUND to be false,
        and turns `=` into sameTerm, by which 2 is not 2.0. So `BOUND($a)` becomes `(true)`, and in an expression a
        number `$a` becomes `(+$a)`.
        """
        if not names or (not numbers and "BOUND" not in self.text.upper()):
            return self.text
        edits: list[Edit] = []
        brackets = []
        recent: deque[Token] = deque(maxlen=3)
        for token in self._outline():
            if token.text in ("(", "{"):
                brackets.append(token.text)
            elif token.text in (")", "}"):
                del brackets[-1:]
                if _tested_by_bound([*recent, token]) in names:
                    start = recent[0].start
                    if edits and edits[-1].start > start:  # The variable inside was marked as a number.
                        edits.pop()
                    edits.append(Edit(start=start, end=token.end, text="(true)"))
            elif token.kind is Kind.VARIABLE and token.variable in numbers and brackets[-1:] == ["("]:
                edits.append(Edit(start=token.start, end=token.end, text=f"(+{token.text})"))
            recent.append(token)
        return syntax.edited(self.text, edits)


_read_cached = lru_cache(maxsize=64)(_QueryText)


def _tested_by_bound(tokens: list[Token]) -> str | None:
    """Return the variable's name if the tokens are `BOUND ( ?variable )`, with nothing skipped between them."""
    if len(tokens) != 4 or tokens[0].keyword != "BOUND":
        return None
    _, opening, variable, closing = tokens
    if opening.text != "(" or closing.text != ")" or any(token.space.strip() for token in tokens[1:]):
        return None
    return variable.variable


def _values_to_bind(
    query: _QueryText, *, declared: Mapping[str, QueryParameter], given: Mapping[str, Scalar]
) -> dict[str, Scalar]:
    """Check the names that were given, and add the defaults."""
    values = {name.lstrip("$?"): value for name, value in given.items()}
    known = set(declared)
    if values and not declared:  # With no header, any variable is a parameter.
        known = set(syntax.query_variables(query.text))
    for name in values:
        if name not in known:
            raise BadInput("unknown-parameter", f"This query has no parameter {name!r}.{suggest(name, known)}")
        query.check_scope(name)

    for name, parameter in declared.items():
        if values.get(name) is None:
            if parameter.default is None:
                message = f"This query needs ${name}: {parameter.description.rstrip('.')}. Give --param {name}=VALUE."
                raise BadInput("missing-parameter", message, parameter=name)
            if not parameter.default:
                values.pop(name, None)
                continue
            query.check_scope(name)
            values[name] = Typed(parameter.default)
        if parameter.choices:
            one_of(name, str(values[name]), parameter.choices, code="bad-parameter")
    return values


def _kind_of(value: Scalar) -> str:
    if isinstance(value, Typed):
        return _kind_by_look(value)
    if isinstance(value, Iri):
        return "iri"
    if isinstance(value, str):
        return "text"
    if isinstance(value, datetime):
        return "time"
    return "number"


def _kind_by_look(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return "number"
    if re.match(r"\d{4}-\d\d-\d\d(T|$)", text):
        return "time"
    prefixes = "|".join([*KNOWN_PREFIXES, "urn", "https?"])
    short_id = r"[0-9a-f]{4,}/[A-Z]\w+"
    if re.fullmatch(rf"<\S+>|({prefixes}):\S+|{short_id}", text):
        return "iri"
    return "text"


def _term(value: Scalar, *, kind: str, resolve: Callable[[str], str]) -> ox.NamedNode | ox.Literal:
    text = str(value)
    if kind == "text":
        # Encoding raises a ValueError for a lone surrogate.
        return ox.Literal(text.encode().decode())
    if kind == "iri":
        return _iri_term(text, resolve)
    if kind == "time":
        return _time_term(text)
    return _number_term(value)


def _iri_term(text: str, resolve: Callable[[str], str]) -> ox.NamedNode:
    prefix, colon, local = text.partition(":")
    if prefix in KNOWN_PREFIXES:
        return ox.NamedNode(KNOWN_PREFIXES[prefix] + local)
    if colon:
        return ox.NamedNode(text.removeprefix("<").removesuffix(">"))
    return ox.NamedNode(resolve(text))


def _time_term(text: str) -> ox.Literal:
    moment = datetime.fromisoformat(text)
    if re.search(r"[.,]\d{6}0*[1-9]", text):
        raise BadInput("bad-parameter", f"{text} is finer than the microseconds that the store keeps. Round it.")
    # Oxigraph silently drops a comparison of a time that has no zone with one that has.
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return ox.Literal(moment.astimezone(UTC).isoformat(), datatype=ox.NamedNode(expand("xsd:dateTime")))


def _number_term(value: Scalar) -> ox.Literal:
    if isinstance(value, bool):
        return ox.Literal(value)
    text = str(value)
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    if isinstance(value, Decimal):
        return ox.Literal(f"{value:f}", datatype=ox.NamedNode(expand("xsd:decimal")))
    is_whole = text.lstrip("+-").isdigit()
    # Oxigraph silently drops a comparison with an integer beyond 64 bits, so that one goes as a double.
    if is_whole and abs(int(text)) < 2**63:
        return ox.Literal(int(text))
    number = float(text)
    if not math.isfinite(number) or (is_whole and number != int(text)):
        message = f"{text:.60} is too large to compare exactly. If it is an id, declare the parameter as (text)."
        raise BadInput("bad-parameter", message)
    return ox.Literal(number)
