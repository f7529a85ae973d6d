"""From a rule's text to its tree. What Python would read in a way that the writer hardly meant is refused."""

import ast
import keyword
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from rightful.gate.expressions.values import MAX_DIGITS, Unreadable, exact_number, from_json

_MAX_LENGTH = 100_000
_MAX_DEPTH = 60

_TOKEN = re.compile(
    r"""
    (?P<comment>\#[^\n]*)
    | (?P<prefix>(?i:[rbfut]{0,2}))(?P<text>(?P<quote>'''|\"\"\"|'|")(?:\\.|[^\\])*?(?P=quote))
    | (?P<unclosed>['"])
    | \w+ | && | \|\| | [=!<>:]= | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_KNOWN_ESCAPES = "\\'\"nrtxuU\n"
_FORBIDDEN_CHARACTER = re.compile("[\0\r\f\ud800-\udfff]")
_FOREIGN_OPERATORS = {"&&": "and", "||": "or", "!": "not"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Mistake(Exception):
    """A text is no rule.

    Attributes:
        message: What is wrong and how to fix it, as sentences that follow a colon.
        offset: The position in the text, in characters.
    """

    def __init__(self, message: str, offset: int = 0) -> None:
        self.message = message
        self.offset = offset


def parse(text: str) -> ast.expr:
    """Parse a rule, which may span lines, or raise Mistake. The numbers in the tree are exact."""
    if len(text) > _MAX_LENGTH:
        raise Mistake(f"a rule may have {_MAX_LENGTH:,} characters at most.")
    forbidden = _FORBIDDEN_CHARACTER.search(text)
    if forbidden:
        raise Mistake(f"the rule holds the character {forbidden[0]!a}. Remove it.", forbidden.start())
    code = [token for token in tokens(text) if not token["comment"]]
    if not code:
        raise Mistake("the rule is empty. Write one such as `args.amount <= 100`.")
    _check_tokens(code)
    _check_brackets(code)
    tree = _python_tree(text, code)
    _check_depth(tree)
    _make_numbers_exact(tree, text)
    return tree


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Yield the words, signs, quoted texts and comments of a rule, up to a quote that is never closed."""
    for token in _TOKEN.finditer(text):
        yield token
        if token["unclosed"]:
            return


def offset_of(node: ast.expr, text: str) -> int:
    """Find where a node starts in its rule's text."""
    # The first line is the bracket that `_python_tree` adds, and Python counts columns in bytes.
    lines = text.split("\n")
    if node.lineno < 2:
        return 0
    before = lines[node.lineno - 2].encode()[: node.col_offset].decode()
    return _start_of_line(lines, node.lineno - 2) + len(before)


def _start_of_line(lines: list[str], index: int) -> int:
    return sum(len(line) + 1 for line in lines[:index])


def _check_tokens(code: list[re.Match[str]]) -> None:
    for previous, token in zip([None, *code], code, strict=False):
        word = token[0]
        if token["unclosed"]:
            raise Mistake("this quote is never closed. If the text holds a #, quote the whole rule.", token.start())
        if word in _FOREIGN_OPERATORS:
            raise Mistake(f"write `{_FOREIGN_OPERATORS[word]}` in place of `{word}`.", token.start())
        if previous and previous[0] == "." and word in keyword.kwlist:
            raise Mistake(f'`{word}` is a word of Python, so write ["{word}"] in place of .{word}.', token.start())
        if token["text"]:
            _check_quoted_text(token)
        if token["text"] and previous and previous["text"]:
            raise Mistake("two texts stand side by side. Put a comma or a + between them.", token.start())


def _check_quoted_text(token: re.Match[str]) -> None:
    prefix = token["prefix"].lower()
    if prefix == "r":
        return
    if prefix:
        raise Mistake(f"a text cannot have the prefix {token['prefix']}. Join texts with +.", token.start())
    for escape in _ESCAPE.finditer(token[0]):
        if escape[1] not in _KNOWN_ESCAPES:
            message = f'{escape[0]} is no escape in a text. Put an r before a pattern, as in r"\\d+".'
            raise Mistake(message, token.start() + escape.start())


def _check_brackets(code: list[re.Match[str]]) -> None:
    """Refuse brackets that do not pair. `a) or (b` would pair with those that `_python_tree` adds."""
    open_brackets = []
    for token in code:
        if token[0] in _CLOSERS:
            open_brackets.append(token)
        elif token[0] in _CLOSERS.values() and (not open_brackets or _CLOSERS[open_brackets.pop()[0]] != token[0]):
            raise Mistake(f"this {token[0]} closes no bracket of its kind.", token.start())
    if open_brackets:
        raise Mistake(f"this {open_brackets[-1][0]} is never closed.", open_brackets[-1].start())


def _python_tree(text: str, code: list[re.Match[str]]) -> ast.expr:
    try:
        # Within brackets, Python lets an expression span lines.
        return ast.parse(f"(\n{text}\n)", mode="eval").body
    except (RecursionError, MemoryError):
        raise Mistake("the rule is nested too deeply. Split it into several.") from None
    except SyntaxError as error:
        raise _syntax_mistake(error, text, code) from None


def _syntax_mistake(error: SyntaxError, text: str, code: list[re.Match[str]]) -> Mistake:
    for previous, token in pairwise(code):
        if token[0] == "=" and previous[0] not in ("default", "reverse"):
            return Mistake("a rule cannot assign. To compare, write ==.", token.start())
    line_index = (error.lineno or 0) - 2
    offset = 0
    if line_index >= 0:
        offset = _start_of_line(text.split("\n"), line_index) + max(0, (error.offset or 1) - 1)
    if offset >= code[-1].end():
        return Mistake("the rule ends too soon.", code[-1].start())
    if text[offset] in "\u201c\u201d\u2018\u2019\u00a0":
        return Mistake(f"it has a curly quote or a no-break space, {text[offset]!a}. Type a plain one.", offset)
    cause = error.msg.partition(". ")[0].rstrip(".?")
    return Mistake(f"this is not a Python expression ({cause}).", offset)


def _check_depth(tree: ast.expr) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Mistake("the rule is nested too deeply. Split it into several.")


def _make_numbers_exact(tree: ast.expr, text: str) -> None:
    """Replace each float with the number that was written."""
    lines = text.encode().split(b"\n")
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant) or type(node.value) not in (int, float):
            continue
        number: Any
        if isinstance(node.value, float):
            number = exact_number(lines[node.lineno - 2][node.col_offset : node.end_col_offset].decode())
        else:
            number = from_json(node.value)
        if isinstance(number, Unreadable):
            raise Mistake(f"a number may have {MAX_DIGITS} digits at most.", offset_of(node, text))
        node.value = number
