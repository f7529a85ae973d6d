"""Where a here-document ends. The grammar ends one at any line that starts like its delimiter, and bash does not."""

import re
from typing import TYPE_CHECKING, NamedTuple

from rightful.connectors.shell.model import Unreadable
from rightful.connectors.shell.syntax import node_at

if TYPE_CHECKING:
    from tree_sitter import Node

_UNCLEAR = "it has a here-document whose end is unclear"
_DELIMITER = re.compile(r"""[ \t]*(?:'([\w .:@%+=/-]+)'|"([\w .:@%+=/-]+)"|\\(\w+)|(\w[\w.-]*))(?![^ \t\n;&|<>)])""")
_BARE = 4
"""The group of `_DELIMITER` that has no quotes."""


class HereDocument(NamedTuple):
    """The place of a here-document in its script."""

    after_delimiter: int
    """Where the command goes on, after `<<EOF`."""
    start: int
    end: int
    is_quoted: bool
    """Whether bash leaves its text as it is."""


def here_document_at(root: "Node | None", text: str, *, position: int, operator: str) -> HereDocument:
    """Find the text of the here-document whose operator is at a position, if bash and the tree agree on it."""
    delimiter = _DELIMITER.match(text, position + len(operator))
    node = node_at(root, position, opener=operator)
    if delimiter is None or node is None or node.children[-1].type != "heredoc_end":
        raise Unreadable(_UNCLEAR)
    line_end = text.find("\n", delimiter.end())
    header = [child for child in node.children if child.type not in ("heredoc_body", "heredoc_end")]
    if line_end < header[-1].end_byte or text[header[-1].end_byte : line_end].strip(" \t"):
        raise Unreadable(_UNCLEAR)

    name = re.escape(delimiter[delimiter.lastindex or 0])
    indent = r"\t*" if operator == "<<-" else ""
    # Within a substitution, bash also stops at a line such as `EOF)`.
    last_line = re.compile(rf"^{indent}{name}(?:$|(?=.*\)))", re.M).search(text, line_end + 1)
    if last_line is None or last_line.end() != node.end_byte or text[node.end_byte : node.end_byte + 1].strip("\n"):
        raise Unreadable(_UNCLEAR)

    is_quoted = delimiter.lastindex != _BARE
    body = text[line_end + 1 : last_line.start()]
    if not is_quoted and "\\\n" in body:
        # Bash joins such lines before it looks for the delimiter.
        joined = re.sub(r"(\\\\)|\\\n", r"\1", body)
        if body.endswith("\\\n") or re.search(rf"^{indent}{name}", joined, re.M):
            raise Unreadable(_UNCLEAR)
    return HereDocument(delimiter.end(), start=line_end + 1, end=last_line.start(), is_quoted=is_quoted)
