"""Queries with their questions and parameters. A parameter is bound as a term, and never left unbound."""

import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, one_of, suggest
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.vocabulary import BASE, PREFIXES, expand
from rightful.graph.sparql.text import KNOWN_PREFIXES, code_of

MAX_LENGTH = 8 << 20
MAX_DEPTH = 200
_PARAMETER = re.compile(r"\$(\w++)\s*+(?:\(([\w|-]+)\))?\s*+(?:=\s*(\S+)\s*(?=:(?:\s|$)))?:\s*(.*)")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_PREFIXED = re.compile(r"(?<![\w-])(\w++):\w[\w-]*")
_EXAMPLES = {"iri": "alg:Action", "text": "press-1", "number": "0.8", "time": "2026-03-02T14:05:00Z"}


class Typed(str):
    """A value typed on a command line. Where its parameter is not declared, its look decides its kind."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Parameter:
    """A parameter. Its kind is `iri`, `text`, `number` or `time`, or None to go by the value.

    A text may be limited to `choices`. A parameter with no `default` must be given.
    """

    name: str
    kind: str | None
    description: str
    default: str | None = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Query:
    """A query, and what its header says."""

    name: str
    question: str
    parameters: tuple[Parameter, ...]
    text: str = field(repr=False)


def parse(name: str, text: str) -> Query:
    """A text as a query. Use this, and not `find`, for a stranger's text, which must never name a file."""
    if len(text) > MAX_LENGTH:
        raise BadInput("too-large", f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
    if not text.strip():
        raise BadInput("bad-query", "The query is empty.")
    question, parameters = [], []
    for line in text.strip().splitlines():
        if not line.strip().startswith("#"):
            break
        comment = line.strip().lstrip("# ")
        if match := _PARAMETER.fullmatch(comment):
            choices = tuple(match[2].split("|")) if "|" in (match[2] or "") else ()
            if match[2] and not choices and match[2] not in _EXAMPLES:
                message = f"${match[1]} has the kind {match[2]!r}. The kinds are {', '.join(_EXAMPLES)}."
                raise BadInput("bad-query", message)
            parameters.append(Parameter(match[1], "text" if choices else match[2], match[4], match[3], choices))
        else:
            question.append(comment)
    return Query(name, next(iter(question), ""), tuple(parameters), text)


def _read(path: Path) -> Query:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            return parse(path.stem, stream.read(MAX_LENGTH + 1))
    except OSError as error:
        raise BadInput("unreadable", f"Cannot read the query in {path}: {error.strerror}.") from error
    except UnicodeError:
        raise BadInput("unreadable", f"The query in {path} is not UTF-8 text. Save it as UTF-8.") from None


@cache
def _library(folder: Path) -> dict[str, Query]:
    return {path.stem: _read(path) for path in (folder / "library").glob("*.rq")}


def library() -> list[Query]:
    return sorted(_library(resources.QUERIES).values(), key=lambda query: query.name)


def find(source: str | os.PathLike[str] | Query) -> Query:
    """The query that a path, a name in the library or a text stands for."""
    if isinstance(source, Query):
        return source
    if not isinstance(source, str):
        return _read(Path(source))
    if "{" in source or "\n" in source or re.match(r"\s*(DESCRIBE|SELECT|PREFIX|LOAD|DROP|CLEAR)\s", source, re.I):
        return parse("", source)
    known = _library(resources.QUERIES)
    if source in known:
        return known[source]
    if os.path.lexists(source):
        return _read(Path(source))
    message = f"{source!r} is not a query in the library, a file or SPARQL.{suggest(source, known)}"
    raise BadInput("unknown-query", message)


def unknown_terms(query: Query) -> list[str]:
    """A sentence for each name in our namespaces that the ontology lacks, and that therefore matches nothing."""
    quads = (quad for path in resources.ONTOLOGY.glob("*.ttl") for quad in ox.parse(path=path))
    iris = {quad.subject.value for quad in quads if isinstance(quad.subject, ox.NamedNode)}
    ours = {prefix: iri for prefix, iri in PREFIXES.items() if iri.startswith(BASE)}
    known = {
        f"{prefix}:{iri.removeprefix(base)}" for prefix, base in ours.items() for iri in iris if iri.startswith(base)
    }
    closed = {term.partition(":")[0] for term in known}
    used = {term[0] for term in _PREFIXED.finditer(code_of(query.text)) if term[1] in closed}
    return [f"The ontology has no {term}.{suggest(term, known)}" for term in sorted(used - known)[:5]]


def bind(query: Query, given: Mapping[str, Scalar], resolve: Callable[[str], str]) -> tuple[str, dict[str, str]]:
    """The text to run, and each parameter's term in N-Triples syntax. `resolve` turns a short id into an IRI."""
    values = {name.lstrip("$?"): value for name, value in given.items()}
    declared = {parameter.name: parameter for parameter in query.parameters}
    code = code_of(query.text)
    known = set(declared or re.findall(r"[?$](\w+)", code))
    for name in values:
        if name not in known:
            raise BadInput("unknown-parameter", f"This query has no parameter {name!r}.{suggest(name, known)}")
        _check_scope(name, code)
    for name, parameter in declared.items():
        if values.get(name) is None and parameter.default is not None:
            _check_scope(name, code)
            values[name] = Typed(parameter.default)
        if values.get(name) is None:
            message = f"This query needs ${name}: {parameter.description.rstrip('.')}. Give --param {name}=VALUE."
            raise BadInput("missing-parameter", message, parameter=name)
        if parameter.choices:
            one_of(name, str(values[name]), parameter.choices)
    terms, numbers = {}, set()
    for name, value in values.items():
        kind = (name in declared and declared[name].kind) or _kind_of(value)
        try:
            terms[name] = str(_term(kind, value, resolve))
        except (ValueError, TypeError, OverflowError):
            message = f"${name} takes a value of the kind {kind}, such as {_EXAMPLES[kind]}, and not {value!r}."
            raise BadInput("bad-parameter", message, parameter=name) from None
        if kind == "number" and not isinstance(value, bool):
            numbers.add(name)
    return _for_planner(query.text, code, terms, numbers), terms


def _for_planner(text: str, code: str, names: Collection[str], numbers: Collection[str]) -> str:
    """The text, saying that these variables are bound, and by a plus sign in expressions that some are numbers.

    Oxigraph plans a query before it substitutes. For a variable that no pattern binds, it takes BOUND to be false, and
    turns `=` into sameTerm, by which 2 is not 2.0.
    """
    result, done, brackets = "", 0, list[str]()
    for token in re.finditer(r"[(){}]|\bBOUND\s*\(\s*[?$](\w+)\s*\)|[?$](\w+)", code, re.IGNORECASE):
        if token[0] in "({":
            brackets.append(token[0])
        elif token[0] in ")}":
            del brackets[-1:]
        elif token[1] in names or (token[2] in numbers and brackets[-1:] == ["("]):
            result += text[done : token.start()] + ("(true)" if token[1] else f"(+{token[0]})")
            done = token.end()
    return result + text[done:]


def _check_scope(name: str, code: str) -> None:
    """A sub-select that does not project a variable has another of that name, which would match everything."""
    variable = re.compile(rf"[?$]{name}\b")
    groups: list[re.Match[str]] = []
    for brace in re.finditer(r"\{(?:\s*SELECT\b([^{}]*))?|\}", code, re.IGNORECASE):
        if brace[0] != "}":
            groups.append(brace)
            if len(groups) > MAX_DEPTH:
                raise BadInput("too-large", f"A query with parameters may nest {MAX_DEPTH} groups at most.")
        elif groups:
            select = groups.pop()
            if select[1] and not variable.search(select[1]) and variable.search(code, select.end(), brace.end()):
                raise BadInput("bad-query", f"A sub-select uses ${name}, so it must list ${name} after its SELECT.")


def _kind_of(value: Scalar) -> str:
    if isinstance(value, Typed):
        if _NUMBER.fullmatch(value):
            return "number"
        if re.match(r"\d{4}-\d\d-\d\d(T|$)", value):
            return "time"
        prefixes = "|".join([*KNOWN_PREFIXES, "urn", "https?"])
        return "iri" if re.fullmatch(rf"<\S+>|({prefixes}):\S+|[0-9a-f]{{4,}}/[A-Z]\w+", value) else "text"
    if isinstance(value, str):
        return "iri" if isinstance(value, Iri) else "text"
    return "time" if isinstance(value, datetime) else "number"


def _term(kind: str, value: Scalar, resolve: Callable[[str], str]) -> ox.NamedNode | ox.Literal:
    text = str(value)
    if kind == "text":
        return ox.Literal(text.encode().decode())
    if kind == "iri":
        prefix, colon, local = text.partition(":")
        if prefix in KNOWN_PREFIXES:
            return ox.NamedNode(KNOWN_PREFIXES[prefix] + local)
        return ox.NamedNode(text.removeprefix("<").removesuffix(">") if colon else resolve(text))
    if kind == "time":
        # Oxigraph silently drops a comparison of a time that has no zone with one that has.
        time = datetime.fromisoformat(text)
        if re.search(r"[.,]\d{6}0*[1-9]", text):
            raise BadInput("bad-parameter", f"{text} is finer than the microseconds that the store keeps. Round it.")
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return ox.Literal(time.isoformat(), datatype=ox.NamedNode(expand("xsd:dateTime")))
    if isinstance(value, bool):
        return ox.Literal(value)
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    if isinstance(value, Decimal):
        return ox.Literal(f"{value:f}", datatype=ox.NamedNode(expand("xsd:decimal")))
    whole = text.lstrip("+-").isdigit()
    if whole and abs(int(text)) < 2**63:  # It also drops comparisons with larger integers.
        return ox.Literal(int(text))
    if not math.isfinite(number := float(text)) or (whole and number != int(text)):
        message = f"{text:.60} is too large to compare exactly. If it is an id, declare the parameter as (text)."
        raise BadInput("bad-parameter", message)
    return ox.Literal(number)
