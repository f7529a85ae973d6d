"""Letting a query in the shapes use its own file's prefixes. SHACL wants `sh:declare`, but pyshacl does without."""

import re
from collections.abc import Iterable, Mapping

import pyoxigraph as ox

from rightful.core.vocabulary import SH, XSD
from rightful.graph.shacl.findings import text_of
from rightful.graph.shacl.shapes import Statement, Statements, Term
from rightful.graph.shacl.targeted_queries import declared_prefixes

_QUERY_FORMS = (SH + "select", SH + "ask", SH + "construct")
# This also matches inside a text or an IRI, which at worst declares a prefix that is not needed.
_PREFIX_IN_USE = re.compile(r"(?<![\w:])([^\W\d_][\w.-]{0,99}|):")


def with_file_prefixes(merged: Statements, parts: Iterable[tuple[Statements, Mapping[str, str]]]) -> Statements:
    """Declare each prefix that a query uses and that only its file defines.

    Args:
        merged: All the shapes.
        parts: The statements of each file, with its prefixes.
    """
    added: list[Statement] = []
    for part, prefixes in parts:
        for holder, query in part.pairs(*_QUERY_FORMS):
            text = text_of(query)
            undeclared = set(_PREFIX_IN_USE.findall(text)) - declared_prefixes(merged, holder).keys()
            for prefix in sorted(undeclared & prefixes.keys()):
                if not re.search(rf"\b(?i:PREFIX)\s+{re.escape(prefix)}:", text):
                    added += _declaration(holder, prefix, prefixes[prefix])
    if not added:
        return merged
    return Statements([*merged, *added])


def _declaration(holder: Term, prefix: str, namespace: str) -> list[Statement]:
    group = ox.BlankNode()
    declaration = ox.BlankNode()
    return [
        (holder, SH + "prefixes", group),
        (group, SH + "declare", declaration),
        (declaration, SH + "prefix", ox.Literal(prefix)),
        (declaration, SH + "namespace", ox.Literal(namespace, datatype=ox.NamedNode(XSD + "anyURI"))),
    ]
