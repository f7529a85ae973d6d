"""Reading the text of an `sh:select`, to see whether it can run once for all the nodes of a target.

It can if binding `$this` by a first triple pattern is the same as binding it beforehand. The reading is cautious: a
query that it cannot show to be so is not wrong, and is merely left to the slower reference engine.
"""

from itertools import pairwise
from typing import Literal

from rightful.graph.shacl.targeted_queries import FOCUS, SelectQuery
from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Edit, Kind, Node, Token

# Oxigraph's parser recurses, and would overflow the stack of this process.
_MAX_BRACKETS = 200
_OPENING_BRACKETS = "({[!<"
# Each of these has a scope or a graph of its own. Oxigraph needs no space after a keyword, so a word's start counts.
_UNSAFE_KEYWORDS = ("SELECT", "MINUS", "VALUES", "SERVICE", "GRAPH", "LATERAL")
# SHACL gives these variables a meaning, which only the reference engine knows. They are compared in small letters.
_RESERVED_VARIABLES = {"path", "currentshape", "shapesgraph", "failure"}
# In the fast engine these see a literal's canonical form, such as 1 for "01"^^xsd:int.
_SPELLING_FUNCTIONS = ("DATATYPE", "STR", "SAMETERM")


def read_select(text: str, *, exact_literals: bool) -> SelectQuery | None:
    """Split a query into its parts, with `FOCUS` in place of `$this`, or return None if it must run for each node.

    With `exact_literals`, also return None for a query that could tell a literal from its canonical form.
    """
    if sum(text.count(bracket) for bracket in _OPENING_BRACKETS) > _MAX_BRACKETS:
        return None
    tokens = list(syntax.tokenize(text))
    spellings = [token.text for token in tokens]
    if "{" not in spellings:
        return None
    brace = spellings.index("{")
    head = tokens[:brace]
    body = tokens[brace + 1 :]

    columns = _columns(head)
    if columns is None or _has_unsafe_part(body) or not _is_self_contained(body):
        return None
    if _has_empty_list(tokens) or (exact_literals and _reads_spelling(tokens)):
        return None
    return SelectQuery(
        opening=text[: columns[0].start],
        columns=_with_focus(text, columns, start=columns[0].start, end=columns[-1].end),
        pattern=_with_focus(text, body, start=tokens[brace].end, end=body[-1].start),
    )


def _with_focus(text: str, tokens: list[Token], *, start: int, end: int) -> str:
    """Cut out the part of a query that has these tokens, and put `FOCUS` in place of `$this`."""
    uses = [token for token in tokens if token.variable == "this"]
    edits = [Edit(start=token.start - start, end=token.end - start, text=f"?{FOCUS}") for token in uses]
    return syntax.edited(text[start:end], edits)


def _columns(head: list[Token]) -> list[Token] | None:
    """Return the tokens of the columns, if the head is `PREFIX ... SELECT [DISTINCT] $this ... [WHERE]`."""
    keywords = [token.keyword for token in head]
    start = 0
    while keywords[start : start + 1] == ["PREFIX"]:
        start += 3  # The keyword, the prefix and its namespace.
    if keywords[start : start + 1] != ["SELECT"]:
        return None
    start += 1
    if keywords[start : start + 1] == ["DISTINCT"]:
        start += 1
    columns = head[start:]
    if keywords[-1] == "WHERE":
        columns = columns[:-1]

    if not columns or columns[0].variable != "this" or "failure" in syntax.variables(columns):
        return None
    if not all(_is_simple_column(column) for column in syntax.nest(columns)):
        return None
    return columns


def _is_simple_column(column: Node) -> bool:
    """Accept a variable, or `(expression AS ?name)` with no brackets in the expression, and so with no aggregate."""
    if column.token.kind is Kind.VARIABLE:
        return True
    return column.token.text == "(" and all(child.token.text != "(" for child in column.children)


def _has_unsafe_part(body: list[Token]) -> bool:
    """Look for a subquery or the like, a variable that SHACL reserves, or an assignment to `$this`."""
    for token in body:
        if token.keyword and token.keyword.startswith(_UNSAFE_KEYWORDS):
            return True
        if token.variable and token.variable.lower() in _RESERVED_VARIABLES:
            return True
    return any(token.keyword == "AS" and following.variable == "this" for token, following in pairwise(body))


_Group = Literal["outer", "optional", "exists", "other"]


def _is_self_contained(body: list[Token]) -> bool:
    """Say whether nothing follows the pattern, such as LIMIT, and no inner group depends on the outer variables.

    SPARQL evaluates an inner group by itself, so a FILTER, BIND or OPTIONAL there would not see the first pattern's
    `$this`. The exceptions are anything under EXISTS, and the FILTER of an OPTIONAL in the outer group.
    """
    open_groups: list[_Group] = ["outer"]
    previous_keyword = ""
    for token in body:
        keyword = token.keyword or ""
        if token.text == "{":
            open_groups.append(_group_after(previous_keyword))
        elif token.text == "}":
            open_groups.pop()
            if not open_groups:
                return token is body[-1]
        elif keyword.startswith(("FILTER", "BIND", "OPTIONAL")):
            is_filter_of_optional = keyword.startswith("FILTER") and open_groups == ["outer", "optional"]
            if not (open_groups == ["outer"] or "exists" in open_groups or is_filter_of_optional):
                return False
        previous_keyword = keyword
    return False


def _group_after(keyword: str) -> _Group:
    if keyword == "EXISTS":
        return "exists"
    if keyword == "OPTIONAL":
        return "optional"
    return "other"


def _has_empty_list(tokens: list[Token]) -> bool:
    """Look for `IN ()`. The fast engine wrongly takes `NOT IN ()` to be false."""
    return any(keyword == "IN" and not content for keyword, content in syntax.parentheses(syntax.nest(tokens)))


def _reads_spelling(tokens: list[Token]) -> bool:
    """Look for a call that could tell a literal from its canonical form."""
    for position, token in enumerate(tokens):
        if token.keyword in _SPELLING_FUNCTIONS and not _is_test_for_a_time(tokens[position + 1 : position + 6]):
            return True
    return False


def _is_test_for_a_time(following: list[Token]) -> bool:
    """Recognise the rest of `DATATYPE(?time) = xsd:dateTime`. That is safe, since a time's canonical form is a time."""
    match [token.text for token in following]:
        case ["(", _, ")", "=", "xsd:dateTime"]:
            return following[1].kind is Kind.VARIABLE
        case _:
            return False
