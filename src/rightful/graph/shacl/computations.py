"""Whether a user's `sh:select` computes with values. Only the reference engine may run one that does.

In the fast engine `a - b - c` is `a - (b - c)`, and `0 * 2.5` is an error. So are look-ahead in REGEX and many
comparisons of times, which pyshacl makes. An error in a FILTER drops the row, and so passes bad data. A query that
only matches triples and tells nodes apart meets none of this. Our own queries are tested on both engines.
"""

from collections.abc import Sequence
from functools import cache

from rightful.core import resources
from rightful.core.vocabulary import SH
from rightful.graph.shacl.shapes import Statements, our_shapes, read_bundled
from rightful.graph.shacl.targeted_queries import active_constraints
from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Kind, Node, Token

_TESTS_OF_NODES = frozenset(["AS", "NOT", "EXISTS", "BOUND", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL"])
_LOGIC = frozenset(["!", "&&", "||"])


def has_computing_query(shapes: Statements) -> bool:
    """Say whether any active constraint has a query that computes, and that is not one of ours."""
    texts = {text.value for _, node in active_constraints(shapes) for text in shapes.values(node, SH + "select")}
    return bool(texts) and any(computes(text) for text in texts - our_queries())


@cache
def our_queries() -> frozenset[str]:
    """Give the text of each query in our own shapes, which users also have in the exported ones."""
    prov_shapes, _ = read_bundled(resources.SHAPES / "prov")
    return frozenset(text.value for shapes in (our_shapes(), prov_shapes) for _, text in shapes.pairs(SH + "select"))


def computes(query: str) -> bool:
    """Say whether a query has any expression beyond logic, EXISTS, and tests of which node something is."""
    for node in syntax.nest(list(syntax.tokenize(query))):
        if node.token.text == "(" and _expression_computes(node.children):
            return True
        if node.token.text == "{" and _pattern_computes(node.children):
            return True
    return False


def _pattern_computes(nodes: Sequence[Node]) -> bool:
    expression: list[Node] | None = None
    for node in nodes:
        if expression is not None:
            # What follows FILTER or BIND ends with its first pair of brackets.
            expression.append(node)
            if node.token.text in ("(", "{"):
                if _expression_computes(expression):
                    return True
                expression = None
        elif node.token.keyword in ("FILTER", "BIND"):
            expression = []
        elif node.token.kind is Kind.WORD and node.token.text.upper().startswith(("FILTER", "BIND")):
            return True  # Oxigraph needs no space after a keyword, as in FILTERregex.
        elif node.token.text == "{" and _pattern_computes(node.children):
            return True
    return False


def _expression_computes(nodes: Sequence[Node]) -> bool:
    tokens = [node.token for node in nodes]
    for position, (token, children) in enumerate(nodes):
        if token.text == "{":
            is_plain = not _pattern_computes(children)
        elif token.text == "(":
            is_call = position > 0 and tokens[position - 1].kind in (Kind.NAME, Kind.IRI)
            is_plain = not is_call and not _expression_computes(children)
        elif token.text in ("=", "!="):
            is_plain = any(_is_node(side) for side in tokens[max(position - 1, 0) : position + 2])
        else:
            is_term = token.kind in (Kind.VARIABLE, Kind.NAME, Kind.IRI)
            is_plain = is_term or token.text in _LOGIC or token.keyword in _TESTS_OF_NODES
        if not is_plain:
            return True
    return False


def _is_node(token: Token) -> bool:
    return token.kind in (Kind.NAME, Kind.IRI) or token.variable == "this"
