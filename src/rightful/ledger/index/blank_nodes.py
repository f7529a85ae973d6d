"""Blank nodes in a SPARQL server, where they are kept as IRIs.

A server makes new blank nodes for every update, so one that is sent twice would be there twice, and none could be
taken out again. Queries and results are rewritten, so that a user still sees blank nodes.
"""

import re

from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Edit

BLANK = "urn:rightful:blank:"
"""With its label added, the IRI that stands for a blank node."""
_TERM = re.compile(r'"(?:[^"\\]++|\\.)*+"|<(?![<(])[^>]*+>|_:(?P<label>\w++)')
_IS_A_STAND_IN = f'(isIRI(ARGUMENT) && STRSTARTS(STR(ARGUMENT), "{BLANK}"))'
_TESTS = {
    "ISBLANK": f"(isBlank(ARGUMENT) || {_IS_A_STAND_IN})",
    "ISIRI": f"(isIRI(ARGUMENT) && !{_IS_A_STAND_IN})",
    "ISURI": f"(isIRI(ARGUMENT) && !{_IS_A_STAND_IN})",
}


def with_iris(line: str) -> str:
    """Put an IRI in the place of each blank node on a line of N-Triples."""
    if "_:" not in line:
        return line
    return _TERM.sub(_as_iri, line)


def _as_iri(term: re.Match[str]) -> str:
    if term["label"]:
        return f"<{BLANK}{term['label']}>"
    return term[0]


def with_tests_adapted(query: str) -> str:
    """Rewrite a query so that `isBlank` and `isIRI` take those IRIs for blank nodes."""
    edits = []
    test = None
    depth = 0
    for token in syntax.tokenize(query):
        if test is None:
            if token.keyword in _TESTS:
                test = token
        elif token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
            if not depth:
                argument = query[test.end : token.start].lstrip().removeprefix("(")
                rewritten = _TESTS[test.text.upper()].replace("ARGUMENT", argument)
                edits.append(Edit(start=test.start, end=token.end, text=rewritten))
                test = None
    return syntax.edited(query, edits)
