"""Proves that SPARQL which somebody else wrote makes no network request.

Only SERVICE can make one from a query. LOAD is an update, and updates are never given to the engine.
"""

import re

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph.sparql.syntax import code_of


def _any_spelling(letters: str) -> str:
    """Make a pattern for these letters, each as itself or as the Unicode escape of either case."""
    return "".join(rf"(?:{letter}|\\u0*(?:{ord(letter):x}|{ord(letter.upper()):x}))" for letter in letters)


# This searches the whole text, not its tokens, so that the guard does not depend on how we read strings or comments.
_SERVICE = re.compile(f"({_any_spelling('ser')})({_any_spelling('v')})({_any_spelling('ice')})", re.IGNORECASE)
_SERVICE_AS_KEYWORD = re.compile(r"(?<![?$:_-])SERVICE(?!\w*:)", re.IGNORECASE)


def check_offline(query: str, prefixes: dict[str, str]) -> None:
    """Raise BadInput or SyntaxError if the query could use SERVICE.

    No word filter reads SPARQL exactly as Oxigraph's parser does, so that parser decides. With every `service`
    misspelt, the query still parses if the word stood only in names, strings and comments. It cannot if the word was
    the keyword.
    """
    if not _SERVICE.search(query):
        return
    try:
        ox.Store().query(without_service(query), prefixes=prefixes)
    except SyntaxError:
        # The query is refused either way. This only chooses the more helpful message.
        if _SERVICE_AS_KEYWORD.search(code_of(query)):
            raise BadInput("no-network", "SERVICE is not allowed: a query never makes a network request.") from None
        raise


def without_service(text: str) -> str:
    """Misspell every `service` in a text, so that it cannot be the keyword."""
    return _SERVICE.sub(_misspell, text)


def _misspell(service: re.Match[str]) -> str:
    """Put an x in place of the v. It keeps the case, so names that differ only by case stay different."""
    before, letter, after = service.groups()
    replacement = "X" if letter == "V" else "x"
    return before + replacement + after
