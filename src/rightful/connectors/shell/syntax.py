"""tree-sitter's tree as a row of tokens.

The grammar was made for editors, and it differs from bash in small ways: it hangs `> file` on a whole list, splits a
word at an escaped newline, and may run two lines together. So the tree is trusted only for where statements begin and
end. Every character must lie in a token or be blank, and `scanner` reads the text of each simple command again.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from rightful.connectors.shell.model import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node

UNCLEAR = "it has syntax that bash may read in another way"

_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect"}
_CLAUSES = {"do_group", "elif_clause", "else_clause", "case_item"}
_COMPOUNDS = {
    "c_style_for_statement",
    "case_statement",
    "compound_statement",
    "for_statement",
    "function_definition",
    "if_statement",
    "subshell",
    "while_statement",
}
_OPERATORS = {"&&", "||", "|", "|&", ";", "&", ";;", ";&", ";;&", "(", ")", "$(", "<(", ">("}
KEYWORDS = {
    *("!", "{", "}", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in"),
    *("select", "then", "until", "while"),
}
_BREAKS = " \t\n;&|()<>"
_BLANK = re.compile(r"(?:[ \t\n]|\\\n)*+")
_MISREAD = re.compile(rb"\\\\|\\[ \t]|(?<=\n)\\(?=\w)|[\r\v\f]")
"""Characters of a word that the grammar takes for blanks. An escaped backslash is matched only to pass over it."""


class Token(NamedTuple):
    """A stretch of a script. `text` is a simple command, or the words of a header such as that of `for`."""

    kind: Literal["text", "compound", "operator", "keyword"]
    start: int
    end: int
    name: str = ""
    """The operator or the keyword, or the type of the compound statement. A newline is an operator."""
    node: "Node | None" = None


@cache
def _bash() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def parse(text: str) -> "Node":
    """Parse a script. Each character is given as one byte, so that the tree's offsets are those of the text."""
    from tree_sitter import Parser

    masked = _MISREAD.sub(_mask, text.encode("ascii", "replace"))
    return Parser(_bash()).parse(masked + b"\n").root_node


def _mask(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0] == b"\\\\" else b"?" * len(match[0])


def node_at(root: "Node | None", start: int, *, opener: str) -> "Node | None":
    """Find the node that a token opens, such as the substitution of a `$(`."""
    end = start + len(opener)
    token = root.descendant_for_byte_range(start, end) if root else None
    if token is None or token.type != opener or token.end_byte != end:
        return None
    return token.parent


def tokens_of(node: "Node", text: str, *, start: int, end: int) -> list[Token]:
    """List what lies directly in a script or a compound statement, which must fill `text[start:end]`."""
    tokens: list[Token] = []
    position = start
    for leaf in _leaves(node):
        if leaf.type == "heredoc_body" or leaf.end_byte <= position:
            continue
        if leaf.type == "heredoc_end":
            # `here_documents` checks all that lies between the end of the line and here.
            tokens.append(Token("operator", position, position, "\n"))
            position = leaf.end_byte
            continue
        begins = _end_of_blank(text, position)
        if begins < leaf.start_byte:
            raise Unreadable(UNCLEAR)
        if "\n" in text[position:begins].replace("\\\n", ""):
            tokens.append(Token("operator", position, begins, "\n"))
        position = min(leaf.end_byte, end)
        if leaf.type == "comment":
            _check_comment(text, begins, position)
        elif begins < position:
            _append(tokens, _token_of(leaf, text, start=begins, end=position))
        else:
            position = min(begins, end)
    if _end_of_blank(text, position) < end:
        raise Unreadable(UNCLEAR)
    return tokens


def _leaves(node: "Node") -> Iterator["Node"]:
    """Yield a node's children, with lists and pipelines flattened. A long list is too deep a tree for recursion."""
    waiting = node.children[::-1]
    while waiting:
        child = waiting.pop()
        if child.type in _SEQUENCES or child.type in _CLAUSES or (child.is_error and child.children):
            waiting += child.children[::-1]
        else:
            yield child


def _end_of_blank(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    return blank.end() if blank else position


def _token_of(leaf: "Node", text: str, *, start: int, end: int) -> Token:
    if leaf.type in _COMPOUNDS:
        return Token("compound", start, end, leaf.type, leaf)
    if leaf.type in _OPERATORS and text[start:end] == leaf.type:
        return Token("operator", start, end, leaf.type)
    if leaf.type in KEYWORDS:
        if not _starts_word(text, start) or text[end : end + 1] not in _BREAKS:
            raise Unreadable(UNCLEAR)
        return Token("keyword", start, end, leaf.type)
    return Token("text", start, end)


def _append(tokens: list[Token], token: Token) -> None:
    """Add a token. Texts with no operator between them are one simple command."""
    if token.kind == "text" and tokens and tokens[-1].kind == "text":
        tokens[-1] = tokens[-1]._replace(end=token.end)
    else:
        tokens.append(token)


def _starts_word(text: str, position: int) -> bool:
    while text.endswith("\\\n", 0, position):
        position -= 2
    return position == 0 or (text[position - 1] in _BREAKS and not text.endswith("\\", 0, position - 1))


def _check_comment(text: str, start: int, end: int) -> None:
    """Refuse a comment that bash would take for the rest of a word, as in `$(a)#b`, or would end elsewhere."""
    if not _starts_word(text, start) or text.endswith(")", 0, start) or "\n" in text[start:end]:
        raise Unreadable(UNCLEAR)
