"""Reads a rule's text as patterns and expressions. It recurses, so the rule must be within the limit on nesting."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import pyoxigraph as ox

from rightful.core.spelling import quote
from rightful.core.vocabulary import RDFS, XSD
from rightful.graph.sparql import syntax
from rightful.graph.sparql.lookups import expressions, finite, patterns, terms
from rightful.graph.sparql.lookups.expressions import Piece
from rightful.graph.sparql.lookups.patterns import TYPE, Chain, Choice, Element, Expression, Group, Link, Path, Triple
from rightful.graph.sparql.syntax import Kind, Node

MAX_TRIPLES = 100
"""The solver recurses once for each triple pattern."""
_SUBCLASS = f"<{RDFS}subClassOf>"
_UNSUPPORTED = {
    "SELECT": "A sub-select cannot be answered by lookups. Test with EXISTS, or load the total itself.",
    "GRAPH": "A load has no named graphs. Leave GRAPH out.",
    "LATERAL": "LATERAL is not SPARQL 1.1. Leave it out.",
    "UNDEF": "UNDEF would match everything. Use UNION.",
}


class Parsed(NamedTuple):
    """A rule, and the terms that it names.

    Attributes:
        spellings: Each IRI that a graph must have for the rule to make sense, as it was written.
        properties: Those that stand as properties.
        classes: Those that stand as classes.
        prefixes: The prefixes that it uses.
    """

    rule: Expression
    spellings: dict[str, str]
    properties: frozenset[str]
    classes: frozenset[str]
    prefixes: frozenset[str]


def parse(expression: str, namespace_of: Callable[[str], str]) -> Parsed:
    """Read an expression. Raise ValueError if it is no SPARQL, or has a part that lookups cannot answer."""
    return _Parser(expression, namespace_of).parse()


class _Parser:
    def __init__(self, text: str, namespace_of: Callable[[str], str]) -> None:
        self._text = text
        self._namespace_of = namespace_of
        self._numbers = count()
        self._triples = 0
        self._spellings: dict[str, str] = {}
        self._properties: set[str] = set()
        self._classes: set[str] = set()
        self._prefixes: set[str] = set()

    def parse(self) -> Parsed:
        tokens = list(syntax.tokenize(self._text))
        _require_matching_brackets(tokens)
        for token in tokens:
            if token.keyword in _UNSUPPORTED:
                raise ValueError(f"it has {token.keyword}. {_UNSUPPORTED[token.keyword]}")
        return Parsed(
            rule=self._expression(syntax.nest(tokens), write=expressions.plain),
            spellings=self._spellings,
            properties=frozenset(self._properties),
            classes=frozenset(self._classes),
            prefixes=frozenset(self._prefixes),
        )

    # Groups

    def _group(self, node: Node) -> Group:
        elements: list[Element] = []
        filters = []
        waiting = deque(node.children)
        while waiting:
            if _skip(waiting, "FILTER"):
                filters.append(self._filter(waiting))
            elif _starts_clause(waiting[0]):
                elements.append(self._clause(waiting))
            else:
                elements += self._statement(waiting)
                if waiting and waiting[0].token.text != "." and not _starts_clause(waiting[0]):
                    raise _unexpected(waiting, "a full stop")
            _skip(waiting, ".")
        return Group(tuple(elements), tuple(filters))

    def _filter(self, waiting: deque[Node]) -> Expression:
        nodes = []
        while waiting and waiting[0].token.kind in (Kind.WORD, Kind.NAME, Kind.IRI):
            nodes.append(waiting.popleft())
        nodes.append(_take(waiting, "(", "{"))
        if len(nodes) == 1:
            nodes = nodes[0].children
        return self._expression(nodes, write=expressions.strict_condition)

    def _clause(self, waiting: deque[Node]) -> Element:
        if _skip(waiting, "OPTIONAL"):
            return patterns.Optional(self._group(_take(waiting, "{")))
        if _skip(waiting, "MINUS"):
            return patterns.Minus(self._group(_take(waiting, "{")))
        if _skip(waiting, "BIND"):
            return self._bind(_take(waiting, "(").children)
        if _skip(waiting, "VALUES"):
            return self._values(waiting)
        branches = [self._group(_take(waiting, "{"))]
        while _skip(waiting, "UNION"):
            branches.append(self._group(_take(waiting, "{")))
        return patterns.Union(tuple(branches))

    def _bind(self, nodes: list[Node]) -> patterns.Bind:
        if len(nodes) < 3 or nodes[-2].token.keyword != "AS":
            raise ValueError("a BIND is written BIND(expression AS ?variable).")
        variable = _variable(deque(nodes[-1:]))
        return patterns.Bind(self._expression(nodes[:-2], write=expressions.strict), variable)

    def _values(self, waiting: deque[Node]) -> patterns.Values:
        rows = []
        if waiting and waiting[0].token.text == "(":
            variables = tuple(_all_of(_variable, waiting.popleft().children))
            block = deque(_take(waiting, "{").children)
            while block:
                rows.append(tuple(_all_of(self._constant, _take(block, "(").children)))
        else:
            variables = (_variable(waiting),)
            rows = [(term,) for term in _all_of(self._constant, _take(waiting, "{").children)]
        if any(len(row) != len(variables) for row in rows):
            raise ValueError("each row of VALUES needs one value for each variable.")
        return patterns.Values(variables, tuple(rows), text=f"VALUES {' '.join(variables)}")

    # Triples

    def _statement(self, waiting: deque[Node]) -> list[Triple]:
        """Take a subject and all that is said of it."""
        triples: list[Triple] = []
        subject, written = self._node(waiting, triples)
        if not triples or _has_verb(waiting):
            triples += self._properties_of(subject, written, waiting)
        return triples

    def _properties_of(self, subject: str, written: str, waiting: deque[Node]) -> list[Triple]:
        triples: list[Triple] = []
        while True:
            before = list(waiting)
            verb = _variable(waiting) if waiting and waiting[0].token.variable else self._path(waiting)
            start = f"{written} {_as_written(before[: len(before) - len(waiting)])}"
            while True:
                term, end = self._node(waiting, triples)
                triples += self._links(subject, verb, term, text=f"{start} {end}")
                if not _skip(waiting, ","):
                    break
            if not _skip(waiting, ";"):
                return triples
            while _skip(waiting, ";"):
                pass
            if not _has_verb(waiting):
                return triples

    def _node(self, waiting: deque[Node], triples: list[Triple]) -> tuple[str, str]:
        """Take a subject or an object, and give it with its text. What its brackets say is added to the triples."""
        if waiting and waiting[0].token.text == "[":
            inside = deque(waiting.popleft().children)
            variable = self._unnamed()
            if inside:
                triples += self._properties_of(variable, "[]", inside)
            _require_end(inside)
            return variable, "[]"
        if waiting and waiting[0].token.kind is Kind.BLANK_NODE:
            label = waiting.popleft().token.text
            return patterns.UNNAMED + label, label
        before = list(waiting)
        term = _variable(waiting) if waiting and waiting[0].token.variable else self._constant(waiting)
        return term, _as_written(before[: len(before) - len(waiting)])

    def _links(self, subject: str, verb: str | Path, term: str, *, text: str) -> Iterator[Triple]:
        """Yield the triple patterns for one verb. A chain becomes one for each of its parts."""
        if isinstance(verb, Chain):
            for part in verb.parts[:-1]:
                middle = self._unnamed()
                yield from self._links(subject, part, middle, text=text)
                subject = middle
            yield from self._links(subject, verb.parts[-1], term, text=text)
            return
        self._triples += 1
        if self._triples > MAX_TRIPLES:
            raise ValueError(f"a rule that reads loads may have {MAX_TRIPLES} triple patterns at most.")
        if isinstance(verb, Link):
            if verb.is_inverse:
                subject, term = term, subject
            verb = verb.property
        repeated = verb.path if isinstance(verb, patterns.Repeat) else None
        if term[0] == "<" and (verb in (TYPE, _SUBCLASS) or repeated == Link(_SUBCLASS)):
            self._classes.add(term)
        yield Triple(subject=subject, verb=verb, object=term, text=text)

    def _unnamed(self) -> str:
        return f"{patterns.UNNAMED}{next(self._numbers)}"

    # Paths

    def _path(self, waiting: deque[Node]) -> Path:
        parts = [self._chain(waiting)]
        while _skip(waiting, "|"):
            parts.append(self._chain(waiting))
        return Choice(tuple(parts)) if parts[1:] else parts[0]

    def _chain(self, waiting: deque[Node]) -> Path:
        parts = [self._step(waiting)]
        while _skip(waiting, "/"):
            parts.append(self._step(waiting))
        return Chain(tuple(parts)) if parts[1:] else parts[0]

    def _step(self, waiting: deque[Node]) -> Path:
        is_inverse = _skip(waiting, "^")
        if _skip(waiting, "!"):
            raise ValueError("a path may not have `!`. Name the properties, or use a variable and a FILTER.")
        path: Path
        if waiting and waiting[0].token.text == "(":
            inside = deque(waiting.popleft().children)
            path = self._path(inside)
            _require_end(inside)
        else:
            path = Link(self._property(waiting))
        if waiting and waiting[0].token.text in ("*", "+", "?"):
            path = patterns.Repeat(path, waiting.popleft().token.text)
        return patterns.inverse(path) if is_inverse else path

    def _property(self, waiting: deque[Node]) -> str:
        if waiting and waiting[0].token.text == "a":
            waiting.popleft()
            iri = TYPE
        elif waiting and waiting[0].token.kind in (Kind.NAME, Kind.IRI):
            iri = self._constant(waiting)
        else:
            raise _unexpected(waiting, "a property")
        self._properties.add(iri)
        return iri

    # Terms

    def _constant(self, waiting: deque[Node]) -> str:
        """Take an IRI or a literal."""
        token = waiting[0].token if waiting else None
        if token and token.kind in (Kind.NAME, Kind.IRI):
            iri = self._iri(waiting)
            self._spellings.setdefault(iri, token.text)
            return iri
        if not token or not (token.kind in (Kind.STRING, Kind.NUMBER) or token.text in ("true", "false")):
            raise _unexpected(waiting, "a term")
        code = waiting.popleft().token.text
        if token.kind is Kind.STRING and waiting and waiting[0].token.kind is Kind.LANGUAGE:
            code += waiting.popleft().token.text
        elif token.kind is Kind.STRING and _skip(waiting, "^^"):
            code += f"^^{self._iri(waiting)}"
        return _read_term(code)

    def _iri(self, waiting: deque[Node]) -> str:
        if not waiting or waiting[0].token.kind not in (Kind.NAME, Kind.IRI):
            raise _unexpected(waiting, "an IRI")
        token = waiting.popleft().token
        iri = token.text[1:-1]
        if token.kind is Kind.NAME:
            prefix, _, local = token.text.partition(":")
            self._prefixes.add(prefix)
            iri = self._namespace_of(prefix) + local.replace("\\", "")
        try:
            return str(ox.NamedNode(iri))
        except ValueError:
            raise ValueError(
                f"{quote(token.text)} is no full IRI. In a comparison, put spaces around < and >."
            ) from None

    # Expressions

    def _expression(self, nodes: list[Node], *, write: Callable[[Sequence[Piece]], str]) -> Expression:
        variables: dict[str, None] = {}
        tests: list[tuple[str, Group]] = []
        pieces = self._pieces(nodes, variables=variables, tests=tests)
        is_one_test = len(pieces) == 1 and pieces[0].code != "(" and tests
        code = pieces[0].code if is_one_test else write(finite.checked(pieces))
        expression = Expression(code=code, variables=tuple(variables), tests=tuple(tests), text=_as_written(nodes))
        try:
            expressions.work_out(expression, {})
        except (SyntaxError, RuntimeError):
            raise ValueError(f"{quote(expression.text)} is not a SPARQL expression.") from None
        return expression

    def _pieces(self, nodes: list[Node], *, variables: dict[str, None], tests: list[tuple[str, Group]]) -> list[Piece]:
        """Read an expression. Its variables, and the pattern of each EXISTS, are added to those that are given."""
        pieces: list[Piece] = []
        waiting = deque(nodes)
        while waiting:
            token = waiting[0].token
            if _skip(waiting, "EXISTS"):
                variable = self._unused_variable()
                tests.append((variable, self._group(_take(waiting, "{"))))
                if pieces[-1:] == [Piece("NOT")]:
                    pieces[-1] = Piece(f"(!{variable})")
                else:
                    pieces.append(Piece(variable))
            elif token.text == "(":
                inside = waiting.popleft().children
                if pieces[-1:] == [Piece("STR")] and len(inside) == 1 and inside[0].token.kind in (Kind.NAME, Kind.IRI):
                    # This is how a namespace is written, which no triple need have.
                    pieces.append(Piece("(", [Piece(self._iri(deque(inside)))]))
                else:
                    pieces.append(Piece("(", self._pieces(inside, variables=variables, tests=tests)))
            elif token.variable:
                variables[f"?{token.variable}"] = None
                pieces.append(Piece(_variable(waiting)))
            else:
                pieces.append(Piece(self._word(waiting)))
        return pieces

    def _word(self, waiting: deque[Node]) -> str:
        """Take a constant, the name of a function, or a symbol."""
        token = waiting[0].token
        if token.kind in (Kind.NAME, Kind.IRI) and len(waiting) > 1 and waiting[1].token.text == "(":
            function = self._iri(waiting)
            if not function.startswith(f"<{XSD}"):
                raise ValueError(f"{quote(token.text)} is no function of SPARQL's.")
            return function
        if token.kind in (Kind.NAME, Kind.IRI, Kind.STRING):
            return self._constant(waiting)
        if token.text in ("{", "[", "#", '"', "'") or token.text.startswith("\\"):
            raise _unexpected(waiting, "an expression")
        waiting.popleft()
        if token.keyword in ("TRUE", "FALSE"):
            return token.text.lower()
        return token.keyword or token.text

    def _unused_variable(self) -> str:
        while (name := f"exists{next(self._numbers)}") in self._text:
            pass
        return f"?{name}"


def _read_term(code: str) -> str:
    """Have Oxigraph read a literal. Turtle spells them as SPARQL does."""
    try:
        quad: Any = next(ox.parse(f"<x:> <x:> {code} .", ox.RdfFormat.TURTLE))
    except SyntaxError:
        raise ValueError(f"{quote(code)} is not a literal.") from None
    return terms.spelt(quad.object)


def _require_matching_brackets(tokens: Iterable[syntax.Token]) -> None:
    expected = []
    for token in tokens:
        if token.text in syntax.CLOSING_BRACKETS:
            expected.append(syntax.CLOSING_BRACKETS[token.text])
        elif token.text in (")", "]", "}") and (not expected or expected.pop() != token.text):
            raise ValueError("the brackets of this rule do not match.")


def _starts_clause(node: Node) -> bool:
    return node.token.text == "{" or node.token.keyword in syntax.CLAUSE_KEYWORDS


def _has_verb(waiting: deque[Node]) -> bool:
    return bool(waiting) and waiting[0].token.text != "." and not _starts_clause(waiting[0])


def _skip(waiting: deque[Node], word: str) -> bool:
    """Take the next node if it is this keyword or symbol, and say whether it was."""
    if waiting and word == (waiting[0].token.keyword or waiting[0].token.text):
        waiting.popleft()
        return True
    return False


def _take(waiting: deque[Node], *brackets: str) -> Node:
    if not waiting or waiting[0].token.text not in brackets:
        raise _unexpected(waiting, " or ".join(brackets))
    return waiting.popleft()


def _variable(waiting: deque[Node]) -> str:
    if not waiting or not waiting[0].token.variable:
        raise _unexpected(waiting, "a variable")
    return f"?{waiting.popleft().token.variable}"


def _all_of(take: Callable[[deque[Node]], str], nodes: list[Node]) -> Iterator[str]:
    waiting = deque(nodes)
    while waiting:
        yield take(waiting)


def _require_end(waiting: deque[Node]) -> None:
    if waiting:
        raise _unexpected(waiting, "a closing bracket")


def _unexpected(waiting: deque[Node], wanted: str) -> ValueError:
    found = quote(_as_written(waiting)) if waiting else "a closing bracket"
    return ValueError(f"this is not SPARQL: {wanted} must come before {found}.")


def _as_written(nodes: Iterable[Node]) -> str:
    """Write nodes on one line, without comments."""
    text = ""
    for token, children in nodes:
        text += (" " if token.space else "") + token.text
        if token.text == "{":
            text += f" {_as_written(children)} }}"
        elif token.text in syntax.CLOSING_BRACKETS:
            text += _as_written(children) + syntax.CLOSING_BRACKETS[token.text]
    return text.strip()
