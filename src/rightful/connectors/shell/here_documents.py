"""Here-documents, which are found by bash's rules and hidden from tree-sitter.

The grammar ends one at any line that starts like its delimiter, misses substitutions in it, and fails on a line such as
`a <<EOF 2>&1 | b`. So whatever looks like one is blanked before the parse. That is only a guess, since the `<<` may be
in quotes. A script is read whole only if each text that was passed over is one that a redirection took.
"""

import re
from typing import NamedTuple

_OPENER = re.compile(
    r"""(?<!<)<<(?P<dash>-?)[ \t]*"""
    r"""(?:'([\w .:@%+=/-]+)'|"([\w .:@%+=/-]+)"|\\(\w+)|(?P<bare>\w[\w.-]*))(?=[ \t\n;&|<>)])"""
)
MAX_OPENERS = 200


class HereDocument(NamedTuple):
    """The place of a here-document in its script."""

    operator: int
    """Where its `<<` is."""
    after_delimiter: int
    """Where the command goes on, after `<<EOF`."""
    start: int
    end: int
    after_last_line: int
    """The end of the line that closes it."""
    is_quoted: bool
    """Whether bash leaves its text as it is."""


def here_documents_in(text: str) -> list[HereDocument]:
    """Find what look like here-documents. Of several on one line, only the first is found."""
    documents = []
    position = 0
    for _ in range(MAX_OPENERS):
        opener = _OPENER.search(text, position)
        if opener is None:
            break
        position = opener.end()
        if document := _opened_by(opener, text):
            documents.append(document)
            position = document.after_last_line
    return documents


def _opened_by(opener: re.Match[str], text: str) -> HereDocument | None:
    """Find a here-document's text, unless its end is missing or unclear."""
    start = text.find("\n", opener.end()) + 1
    indent = r"\t*" if opener["dash"] else ""
    delimiter = indent + re.escape(opener[opener.lastindex or 0])
    last_line = re.compile(rf"^{delimiter}$", re.M).search(text, start)
    if not start or last_line is None:
        return None
    body = text[start : last_line.start()]
    is_quoted = opener["bare"] is None
    if not is_quoted:
        # Bash joins continued lines before it looks for the delimiter.
        body = re.sub(r"(\\\\)|\\\n", r"\1", body)
        if text.endswith("\\\n", start, last_line.start()):
            return None
    # Within a substitution, bash also stops at a line such as `EOF)`.
    if re.search(rf"^{delimiter}(?:$|.*\))", body, re.M):
        return None
    return HereDocument(
        operator=opener.start(),
        after_delimiter=opener.end(),
        start=start,
        end=last_line.start(),
        after_last_line=last_line.end(),
        is_quoted=is_quoted,
    )


def blanked(text: str, documents: list[HereDocument]) -> str:
    """Turn each here-document into a plain redirection and blanks, of the same length."""
    parts = []
    position = 0
    for document in documents:
        parts.append(text[position : document.operator])
        parts.append("<".ljust(document.after_delimiter - document.operator, "x"))
        parts.append(text[document.after_delimiter : document.start])
        parts.append(" " * (document.after_last_line - document.start))
        position = document.after_last_line
    return "".join([*parts, text[position:]])
