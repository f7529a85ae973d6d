"""Reads SPARQL text as tokens and as a tree of brackets, and answers questions about it.

Nothing here decides whether a text is valid SPARQL: Oxigraph, which runs it, does that. So any text can be read,
and no function here recurses, however deeply the text nests.

This is a tokenizer, and not rdflib's parser, for three reasons. Callers rewrite a text in place, and that parser keeps
no positions. It overflows Python's stack on nesting that a rule is allowed. And the hook, which reads a policy's rules
for every call, cannot afford to import it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
CLAUSE_KEYWORDS = ("FILTER", "HAVING", "BIND", "VALUES", "OPTIONAL", "MINUS", "UNION", "GRAPH", "LATERAL")


class Kind(Enum):
    """What a token is."""

    STRING = "string"
    IRI = "iri"  # <https://example.org/>
    VARIABLE = "variable"  # ?reading or $reading
    NAME = "name"  # alg:Action
    BLANK_NODE = "blank_node"  # _:b1
    LANGUAGE = "language"  # @en
    NUMBER = "number"  # with its sign
    WORD = "word"  # a keyword or a built-in function
    SYMBOL = "symbol"  # an operator, a bracket or any other character


class Token(NamedTuple):
    """One token. `space` is the white space and the comments before it, and `start` is where its own text starts."""

    kind: Kind
    text: str
    start: int
    space: str

    @property
    def end(self) -> int:
        """The position just after the token."""
        return self.start + len(self.text)

    @property
    def keyword(self) -> str | None:
        """The token in capitals if it is a word, and otherwise None."""
        return self.text.upper() if self.kind is Kind.WORD else None

    @property
    def variable(self) -> str | None:
        """The name without its `?` or `$` if the token is a variable, and otherwise None."""
        return self.text[1:] if self.kind is Kind.VARIABLE else None


class Node(NamedTuple):
    """A token in the tree. If it opens a bracket, `children` is all that stands before the closing one."""

    token: Token
    children: list["Node"]


class Edit(NamedTuple):
    """Text to put in place of `original[start:end]`."""

    start: int
    end: int
    text: str


_LETTER = r"[\w\u00b7\u0300-\u036f\u203f\u2040]"
_VARIABLE = rf"[?$]{_LETTER}+"
_NUMBER = r"[+-]?(?:\d+\.\d*(?=[eE][+-]?\d)|\d*\.\d+|\d+)(?:[eE][+-]?\d+)?"
_OPERATOR = r"\^\^|&&|\|\||[<>!]="

_LONG_STRING = r'"""(?:[^\\]|\\.)*?"""' + r"|'''(?:[^\\]|\\.)*?'''"
_SHORT_STRING = r'"(?:[^"\\\n]|\\.)*"' + r"|'(?:[^'\\\n]|\\.)*'"
_IRI = r'<[^<>"{}|^`\s]*>'
_COMMENT = r"\#[^\n\r]*"
_ESCAPE = r"\\."
# The dots and hyphens of a prefix are counted, or `a.a.a.a` would be searched for a colon again from every letter.
_PREFIX = r"[^\W\d_]\w*+(?:[.-]++\w*+){0,16}+"
_LOCAL_LETTER = rf"(?:{_LETTER}|[:%-]|{_ESCAPE})"

# In both tables, the first kind that matches wins.
_QUERY_TOKENS = {
    Kind.STRING: f"{_LONG_STRING}|{_SHORT_STRING}",
    Kind.IRI: _IRI,
    Kind.VARIABLE: _VARIABLE,
    Kind.BLANK_NODE: r"_:[\w-]+",
    Kind.NAME: rf"(?:{_PREFIX})?:(?:{_LOCAL_LETTER}(?:\.*+{_LOCAL_LETTER})*+)?",
    Kind.LANGUAGE: r"@[a-zA-Z0-9-]+",
    Kind.NUMBER: _NUMBER,
    Kind.WORD: r"\w+",
    Kind.SYMBOL: f"{_OPERATOR}|{_ESCAPE}|.",
}

# A rule may hold no comment, IRI, long string or \u escape. So in `?a<1&&?b>2` both angles are comparisons.
_RULE_STRING = r'"(?:[^"\\\n]|\\[^uU])*"' + r"|'(?:[^'\\\n]|\\[^uU])*'"
_RULE_NAME = r"[\w-]{0,64}+:(?:[.:]{0,64}+[\w%-])*"  # The bounds keep the search linear, as in _PREFIX.
_RULE_TOKENS = {
    Kind.STRING: rf"(?:{_RULE_STRING})(?:\s*@[\w-]+|\s*\^\^\s*{_RULE_NAME})?",
    Kind.VARIABLE: _VARIABLE,
    Kind.NUMBER: _NUMBER,
    Kind.BLANK_NODE: rf"(?=_:){_RULE_NAME}",
    Kind.NAME: _RULE_NAME,
    # Oxigraph needs no space after a keyword: it reads FILTERBOUND(?a) as FILTER BOUND(?a).
    Kind.WORD: rf"(?i:{'|'.join(CLAUSE_KEYWORDS)}|SELECT)|\w+",
    Kind.SYMBOL: f"{_OPERATOR}|.",
}

_OUTLINE = rf"[(){{}}]|(?P<variable>{_VARIABLE})|(?P<word>\b(?i:SELECT|BOUND)\b)"

_KINDS = {kind.value: kind for kind in Kind}
_CLOSERS = frozenset(CLOSING_BRACKETS.values())


# Each is compiled at its first use, since most processes need only one, and the hook's start counts.
@cache
def _query_scanner() -> re.Pattern[str]:
    return _scanner(_QUERY_TOKENS, space=rf"(?:\s+|{_COMMENT})*+")


@cache
def _rule_scanner() -> re.Pattern[str]:
    return _scanner(_RULE_TOKENS, space=r"\s*+")


def _scanner(table: dict[Kind, str], space: str) -> re.Pattern[str]:
    alternatives = "|".join(f"(?P<{kind.value}>{pattern})" for kind, pattern in table.items())
    return re.compile(rf"({space})(?:{alternatives}|\Z)", re.DOTALL)


def _scan(scanner: re.Pattern[str], text: str) -> Iterator[Token]:
    for match in scanner.finditer(text):
        group = match.lastgroup
        if group is None:  # Only space was left.
            return
        yield Token(_KINDS[group], match[group], match.end(1), match[1])


def tokenize(query: str) -> Iterator[Token]:
    """Yield the tokens of a query, or of a part of one."""
    return _scan(_query_scanner(), query)


def tokenize_rule(rule: str) -> Iterator[Token]:
    """Yield the tokens of a rule. A string's token includes its language or datatype."""
    return _scan(_rule_scanner(), rule)


def outline(query: str) -> Iterator[Token]:
    """Yield only what sets the scope of variables: the variables, parentheses, braces, SELECT and BOUND.

    This is for a text that may have megabytes, in a process that must not stall. The code that is skipped counts as a
    token's `space`, so a token follows the last one directly only if its space is blank.
    """
    code = code_of(query)
    position = 0
    for match in re.finditer(_OUTLINE, code):
        kind = _KINDS[match.lastgroup or Kind.SYMBOL.value]
        yield Token(kind, match[0], match.start(), code[position : match.start()])
        position = match.end()


def code_of(query: str) -> str:
    """Return the query with spaces in place of its strings, IRIs, escapes and comments. Positions are kept."""
    opaque = f"{_LONG_STRING}|{_SHORT_STRING}|{_IRI}|{_ESCAPE}|{_COMMENT}"
    return re.sub(opaque, _spaces, query, flags=re.DOTALL)


def code_of_rule(rule: str, string: str | None = None) -> str:
    """Return the rule with spaces in place of its strings, which keeps positions, or with `string` in their place."""
    return re.sub(_RULE_STRING, string or _spaces, rule)


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def nest(tokens: Iterable[Token]) -> list[Node]:
    """Arrange tokens as a tree of brackets. Any closing bracket closes the innermost open one, and gets no node."""
    top: list[Node] = []
    levels = [top]
    for token in tokens:
        if token.text in _CLOSERS:
            if len(levels) > 1:
                levels.pop()
            continue
        node = Node(token, [])
        levels[-1].append(node)
        if token.text in CLOSING_BRACKETS:
            levels.append(node.children)
    return top


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    """Yield the nodes and all that they hold, in the order of the text."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(node.children))


def parentheses(nodes: Sequence[Node]) -> Iterator[tuple[str | None, list[Node]]]:
    """Yield, for each pair of parentheses at any depth, the keyword or function before it, if any, and its content."""
    levels = [nodes]
    while levels:
        keyword = None
        for node in levels.pop():
            if node.token.text == "(":
                yield keyword, node.children
            if node.children:
                levels.append(node.children)
            keyword = node.token.keyword


def split(nodes: Iterable[Node], *separators: str) -> list[list[Node]]:
    """Split nodes at these symbols, such as a call's arguments at commas. Empty parts are left out."""
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if node.token.text in separators:
            parts.append([])
        else:
            parts[-1].append(node)
    return [part for part in parts if part]


def edited(original: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in the order of the text and do not overlap."""
    pieces = []
    position = 0
    for edit in edits:
        pieces.append(original[position : edit.start])
        pieces.append(edit.text)
        position = edit.end
    pieces.append(original[position:])
    return "".join(pieces)


def variables(tokens: Iterable[Token]) -> frozenset[str]:
    """Return the names of the variables among the tokens."""
    return frozenset(token.text[1:] for token in tokens if token.kind is Kind.VARIABLE)


def query_variables(query: str) -> frozenset[str]:
    """Return the names of a query's variables. This makes no tokens, so it is quick on a text of megabytes."""
    return frozenset(variable[1:] for variable in set(re.findall(_VARIABLE, code_of(query))))


def prefixed_names(query: str) -> frozenset[str]:
    """Return the prefixed names in a query, such as `alg:Action`. This too makes no tokens."""
    return frozenset(re.findall(r"(?<![\w-])\w++:\w[\w-]*", code_of(query)))


def pattern_variables(tokens: Iterable[Token]) -> frozenset[str]:
    """Return the variables that an expression's graph patterns bind: in a triple, after AS, or by VALUES."""
    bound = set()
    # For each open bracket: "{", "(", or "VALUES" for the parentheses that list its variables.
    enclosing: list[str] = []
    keyword = None
    for token in tokens:
        if token.text == "(" and keyword == "VALUES":
            enclosing.append("VALUES")
        elif token.text in ("(", "{"):
            enclosing.append(token.text)
        elif token.text in (")", "}"):
            del enclosing[-1:]
        elif token.variable and enclosing:
            assigned = keyword == "AS" and token.space != "" and "{" in enclosing
            if assigned or enclosing[-1] != "(":
                bound.add(token.variable)
        keyword = token.keyword
    return frozenset(bound)
