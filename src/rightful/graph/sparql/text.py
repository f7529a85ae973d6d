"""SPARQL text that somebody else wrote: the prefixes it may use, and the proof that it makes no request."""

import re

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES
from rightful.graph.shacl.shapes import OWL, RDF, RDFS

KNOWN_PREFIXES = PREFIXES | {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": "http://www.w3.org/2004/02/skos/core#"}

STRING = r'''"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*\''''
_OPAQUE = re.compile(STRING + r"""|<[^<>"{}|^`\s]*>|\\.|#[^\n\r]*""", re.DOTALL)


def _spellings(letters: str) -> str:
    return "".join(rf"(?:{c}|\\u0*(?:{ord(c):x}|{ord(c.upper()):x}))" for c in letters)


_SERVICE = re.compile(f"({_spellings('ser')})({_spellings('v')})({_spellings('ice')})", re.IGNORECASE)


def code_of(query: str) -> str:
    """The query, of the same length, with its strings, IRIs and comments blanked."""
    return _OPAQUE.sub(lambda match: " " * len(match[0]), query)


def check_offline(query: str, prefixes: dict[str, str]) -> None:
    """Raise BadInput or SyntaxError if the query could use SERVICE.

    No word filter reads SPARQL exactly as the parser does, so the parser decides. With every `service` misspelt, the
    query still parses if the word stood only in names, strings and comments, and cannot if it was the keyword.
    """
    if not _SERVICE.search(query):
        return
    misspelt = _SERVICE.sub(lambda match: match[1] + ("X" if match[2] == "V" else "x") + match[3], query)
    try:
        ox.Store().query(misspelt, prefixes=prefixes)
    except SyntaxError:
        if re.search(r"(?<![?$:_-])SERVICE(?!\w*:)", code_of(query), re.IGNORECASE):
            raise BadInput("no-network", "SERVICE is not allowed: a query never makes a network request.") from None
        raise
