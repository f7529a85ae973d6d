"""Finds the names in a query whose meaning depends on the prefixes that it is run with."""

from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Kind


def undeclared_names(text: str) -> list[str]:
    """List the prefixed names of a query, apart from those whose prefix it declares."""
    declared = set()
    names = set()
    keyword = None
    for token in syntax.tokenize(text):
        if token.kind is Kind.NAME and keyword == "PREFIX":
            declared.add(token.text.removesuffix(":"))
        elif token.kind is Kind.NAME:
            names.add(token.text.replace("\\", ""))
        keyword = token.keyword
    return sorted(name for name in names if name.partition(":")[0] not in declared)
