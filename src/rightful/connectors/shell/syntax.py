"""tree-sitter's tree as a row of tokens.

The grammar was made for editors, and it differs from bash in small ways: it hangs `> file` on a whole list, splits a
word at an escaped newline, and may run two lines together. So the tree is trusted only for where statements begin and
end. Every character must lie in a token or be blank, and `scanner` reads the text of each simple command again.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from rightful.connectors.shell.here_documents import HereDocument, blanked, here_documents_in
from rightful.connectors.shell.model import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node

UNCLEAR = "it has syntax that bash may read in another way"
UNCLEAR_DOCUMENT = "it has a here-document whose start or end is unclear"
TOO_LARGE = "it has too many commands and words to check"

MAX_OPERATORS = 3_000
"""How often `|`, `<` and `>` may occur outside here-documents."""
MAX_WORDS = 10_000
_COSTLY = re.compile(r"[|<>]")
_CHUNK = 256
_MAX_READS = 20_000

_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command"}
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
_BLANK = re.compile(r"\n|(?:[ \t]|\\\n)++")
_MISREAD = re.compile(rb"\\\\|\\[ \t]|(?<=\n)\\(?=\w)|[\r\v\f]|\$(?=[ \n;|)])|(?<= )==(?= *(?:[\n;|&)>]|$))")
"""Plain characters that the grammar takes for blanks or operators. An escaped backslash is only passed over."""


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


class Source:
    """A script's text, with its tree and its here-documents."""

    def __init__(self, text: str) -> None:
        self.text = text
        documents = here_documents_in(text)
        self.root = _parse(blanked(text, documents))
        self._by_operator = {document.operator: document for document in documents}
        self._by_start = {document.start: document for document in documents}
        self._unmatched: set[tuple[HereDocument, int]] = set()
        """The here-documents that were passed over but not taken, or taken but not passed over, each with its scope."""

    @property
    def here_documents_agree(self) -> bool:
        return not self._unmatched

    def take_here_document(self, operator: int, *, scope: int) -> HereDocument:
        """Give a redirection its here-document. `scope` is where the innermost substitution around it starts."""
        if operator not in self._by_operator:
            raise Unreadable(UNCLEAR_DOCUMENT)
        self._unmatched ^= {(self._by_operator[operator], scope)}
        return self._by_operator[operator]

    def substitution_at(self, start: int) -> "Node | None":
        """Find the node of the `$(`, `<(` or `>(` at a position."""
        token = self.root.descendant_for_byte_range(start, start + 2)
        if token is None or token.type != self.text[start : start + 2] or token.end_byte != start + 2:
            return None
        return token.parent

    def tokens_of(self, node: "Node", *, start: int, end: int, scope: int) -> list[Token]:
        """List what lies directly in a script or a compound statement, which must fill `text[start:end]`."""
        tokens: list[Token] = []
        position = start
        for leaf in _leaves(node):
            if leaf.end_byte <= position:
                continue
            begins, ends_line = self._pass_blanks(position, end=end, scope=scope)
            if begins < min(leaf.start_byte, end):
                raise Unreadable(UNCLEAR)
            if ends_line:
                tokens.append(Token("operator", position, begins, "\n"))
            position = max(begins, min(leaf.end_byte, end))
            if leaf.type == "comment":
                _check_comment(self.text, begins, position)
            elif begins < position:
                _append(tokens, _token_of(leaf, self.text, start=begins, end=position))
        if self._pass_blanks(position, end=end, scope=scope)[0] < end:
            raise Unreadable(UNCLEAR)
        return tokens

    def _pass_blanks(self, position: int, *, end: int, scope: int) -> tuple[int, bool]:
        """Pass over blanks and here-documents. Give where they end, and whether a line ended among them."""
        ends_line = False
        while blank := _BLANK.match(self.text, position, end):
            position = blank.end()
            if blank[0] != "\n":
                continue
            ends_line = True
            if document := self._by_start.get(position):
                self._unmatched ^= {(document, scope)}
                position = document.after_last_line
        return position, ends_line


def _parse(text: str) -> "Node":
    """Parse a script. Each character is given as one byte, so that the tree's offsets are those of the text.

    The grammar takes quadratic time on some texts. A timeout would not replay, so the limits are counts.
    """
    from tree_sitter import Parser

    if len(_COSTLY.findall(text)) > MAX_OPERATORS or len(text.split()) > MAX_WORDS:
        raise Unreadable(TOO_LARGE)
    masked = _MISREAD.sub(_mask, text.encode("ascii", "replace")) + b"\n"
    reads = 0

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads
        reads += 1
        return masked[offset : offset + _CHUNK] if reads <= _MAX_READS else b""

    root = Parser(_bash()).parse(read).root_node
    if reads > _MAX_READS:
        raise Unreadable(TOO_LARGE)
    return root


def _mask(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0] == b"\\\\" else b"?" * len(match[0])


def _leaves(node: "Node") -> Iterator["Node"]:
    """Yield a node's children, with lists and pipelines flattened. A long list is too deep a tree for recursion."""
    waiting = node.children[::-1]
    while waiting:
        child = waiting.pop()
        if child.type in _SEQUENCES or child.type in _CLAUSES or (child.is_error and child.children):
            waiting += child.children[::-1]
        else:
            yield child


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
