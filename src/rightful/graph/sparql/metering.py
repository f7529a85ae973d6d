"""Counts the steps that a rule's graph patterns take as they run.

Oxigraph cannot be interrupted, but it can be starved. `metered` rewrites a rule so that each match of a triple, each
joined row and each filter calls a function of a `Meter`. Past the limit, no triple matches any more. The count depends
on no clock, so a rule that runs out of steps does so again on replay.

Oxigraph takes a FILTER that errs for a false one. So the rewritten rule also reports each FILTER or BIND that errs, and
then has no value at all. This is for the patterns that `lookups` cannot match, which weighs such doubts more finely.
"""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import pyoxigraph as ox

from rightful.graph.sparql import syntax
from rightful.graph.sparql.lookups import expressions, finite
from rightful.graph.sparql.lookups.expressions import Piece
from rightful.graph.sparql.syntax import CLAUSE_KEYWORDS, CLOSING_BRACKETS, Kind, Node

MAX_STEPS = 500_000

_STEP = ox.NamedNode("urn:x-rightful:step")
_VERDICT = ox.NamedNode("urn:x-rightful:verdict")
_DOUBT = ox.NamedNode("urn:x-rightful:doubt")
_TRUE = ox.Literal(True)
_FALSE = ox.Literal(False)


class Meter:
    """Answers the calls in metered rules. A rule is known by its position, as the text that arrives in a literal.

    Attributes:
        limit: The steps that each rule may take.
        steps: The steps that each rule has taken.
    """

    def __init__(self, limit: int | None = None) -> None:
        self.limit = MAX_STEPS if limit is None else limit
        self.steps: Counter[str] = Counter()
        self._doubted: set[str] = set()

    def functions(self) -> dict[ox.NamedNode, Any]:
        """Return the custom functions to give Oxigraph."""
        return {_STEP: self._step, _VERDICT: self._verdict, _DOUBT: self._doubt, **expressions.Functions().table()}

    def problem(self, position: int) -> str | None:
        """Say why the value of the rule at this position cannot be trusted, if it cannot."""
        if self.steps[str(position)] > self.limit:
            return "its pattern takes too many steps"
        if str(position) in self._doubted:
            return "a FILTER or a BIND in its pattern errs"
        return None

    def _doubt(self, rule: ox.Literal) -> ox.Literal:
        self._doubted.add(rule.value)
        return _FALSE

    def _step(self, rule: ox.Literal) -> ox.Literal:
        position = rule.value
        steps = self.steps[position] + 1
        self.steps[position] = steps
        return _TRUE if steps <= self.limit else _FALSE

    def _verdict(self, rule: ox.Literal, held: ox.Literal) -> ox.Literal:
        if self._step(rule) is _FALSE:
            return _FALSE
        return held


def metered(expression: str, position: int) -> str:
    """Rewrite the expression of the rule at this position, with the calls that a `Meter` answers.

    One without a pattern calls only `expressions.Functions`, and only if a number in it may not be finite.

    This recurses, so the expression must be within the limit on nesting. It may raise ValueError for one that is not
    SPARQL.
    """
    nodes = syntax.nest(syntax.tokenize_rule(expression))
    pieces = list(_Rewriter(position).pieces(nodes))
    return expressions.plain(finite.checked_but_for_result(pieces))


class _Rewriter:
    """Writes one rule anew. It numbers the variables that it adds."""

    def __init__(self, position: int) -> None:
        self._position = position
        self._numbers = count()

    def pieces(self, nodes: list[Node]) -> Iterator[Piece]:
        """Read an expression. Each pattern in it becomes one piece, with metering."""
        for node in nodes:
            token = node.token
            if token.text == "(":
                yield Piece("(", list(self.pieces(node.children)))
            elif token.text in CLOSING_BRACKETS:
                yield Piece(self._with_inner_patterns([node]).lstrip())
            elif token.keyword in (None, "TRUE", "FALSE"):
                yield Piece(token.text)
            else:
                yield Piece(token.text.upper())

    def _checked(self, nodes: list[Node]) -> list[Piece]:
        return finite.checked(list(self.pieces(nodes)))

    def _sub_select(self, nodes: list[Node]) -> str:
        text = ""
        waiting = deque(nodes)
        while waiting:
            clause = _take_clause(waiting)
            keyword = clause[0].token.keyword
            if keyword in ("FILTER", "HAVING"):
                text += self._filter(clause)
            elif keyword == "VALUES":
                text += _verbatim(clause)
            else:
                text += self._with_inner_patterns(clause)
        return text

    def _pattern(self, nodes: list[Node]) -> str:
        """Write what stands between the braces of a group."""
        text = ""
        waiting = deque(nodes)
        while waiting:
            if _starts_clause(waiting[0]):
                text += self._clause_of_pattern(waiting)
                continue
            triples = []
            while waiting and not _starts_clause(waiting[0]):
                triples.append(waiting.popleft())
            text += self._triples(triples)
        return text

    def _clause_of_pattern(self, waiting: deque[Node]) -> str:
        """Take the next clause of a group, and write it."""
        clause = _take_clause(waiting)
        keyword = clause[0].token.keyword
        if keyword in ("FILTER", "HAVING"):
            return self._filter(clause)
        if keyword == "VALUES":
            return self._counted(_verbatim(clause))
        if keyword == "BIND":
            return self._bind(clause[-1].children)
        while waiting and waiting[0].token.keyword == "UNION":
            clause += _take_clause(waiting)
        return self._with_inner_patterns(clause) + self._count_joined_rows()

    def _filter(self, clause: list[Node]) -> str:
        """Write a FILTER or a HAVING so that it takes a step, even if its condition errs."""
        keyword, *condition = clause
        held = self._or_doubt(expressions.strict_condition(self._checked(condition)))
        return f" {keyword.token.keyword}({_VERDICT}({self._position}, {held})) "

    def _bind(self, nodes: list[Node]) -> str:
        """Write a BIND, given what its parentheses hold. The last two of those are AS and the variable."""
        value = self._or_doubt(expressions.strict(self._checked(nodes[:-2])))
        return f" BIND({value} {_verbatim(nodes[-2:])}) "

    def _or_doubt(self, expression: str) -> str:
        return f"COALESCE({expression}, {_DOUBT}({self._position}))"

    def _with_inner_patterns(self, nodes: list[Node]) -> str:
        """Write the nodes as they are, and what their brackets hold with metering."""
        text = ""
        for token, children in nodes:
            is_sub_select = bool(children) and children[0].token.keyword == "SELECT"
            text += token.space + token.text
            if is_sub_select:
                text += self._sub_select(children)
            elif token.text == "{":
                text += self._pattern(children)
            elif children:
                text += expressions.plain(self._checked(children))
            text += CLOSING_BRACKETS.get(token.text, "")
        return text

    def _triples(self, nodes: list[Node]) -> str:
        """Write each triple in a group of its own, spelling out what `;`, `,` and `[ ]` abbreviate."""
        text = ""
        for subject_node, *properties in syntax.split(nodes, "."):
            subject = self._term(subject_node)
            text += self._bracketed_properties(subject, subject_node)
            text += self._properties(subject, properties)
        return text

    def _properties(self, subject: str, nodes: list[Node]) -> str:
        text = ""
        for verb_and_objects in syntax.split(nodes, ";"):
            first, *others = syntax.split(verb_and_objects, ",")
            verb = first[:-1]
            # An object is one node. Anything stray before it is kept, for Oxigraph to refuse.
            for *stray, object_node in (first[-1:], *others):
                value = self._term(object_node)
                text += self._counted(f"{subject} {_verbatim(verb + stray)} {value}")
                text += self._bracketed_properties(value, object_node)
        return text

    def _bracketed_properties(self, subject: str, node: Node) -> str:
        if node.token.text != "[":
            return ""
        return self._properties(subject, node.children)

    def _term(self, node: Node) -> str:
        """Write a subject or an object. A blank node cannot be shared between groups, so a variable stands for it."""
        if node.token.text == "[":
            return f"?_node{self._position}_{next(self._numbers)}"
        if node.token.kind is Kind.BLANK_NODE:
            return f"?_node{self._position}_x{node.token.text.encode().hex()}"
        return _verbatim([node])

    def _counted(self, pattern: str) -> str:
        """Write a group in which each match takes a step, and then each joined row."""
        return f" {{ {pattern} FILTER({_STEP}({self._position})) }}{self._count_joined_rows()}"

    def _count_joined_rows(self) -> str:
        return f" BIND({_STEP}({self._position}) AS ?_step{self._position}_{next(self._numbers)}) "


def _starts_clause(node: Node) -> bool:
    return node.token.text == "{" or node.token.keyword in CLAUSE_KEYWORDS


def _take_clause(waiting: deque[Node]) -> list[Node]:
    """Take the next node and, if it is a clause's keyword, all up to the bracket that ends the clause."""
    clause = [waiting.popleft()]
    keyword = clause[0].token.keyword
    if keyword not in CLAUSE_KEYWORDS:
        return clause
    last_brackets = ["{"]
    if keyword in ("FILTER", "HAVING", "BIND"):
        last_brackets.append("(")
    while waiting and clause[-1].token.text not in last_brackets:
        clause.append(waiting.popleft())
    return clause


def _verbatim(nodes: list[Node]) -> str:
    text = ""
    for token, children in nodes:
        text += token.space + token.text + _verbatim(children) + CLOSING_BRACKETS.get(token.text, "")
    return text
