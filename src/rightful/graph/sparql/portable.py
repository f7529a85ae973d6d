"""Rewrites a user's query so that another server reads it as we do, and can do nothing with it but read one graph.

The text is written anew from its tokens: with no comment, no prefix, and each string and IRI in canonical form. So the
checks see the tokens that the server will, and a parameter is one more token. In this file, a token is its canonical
text.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import XSD
from rightful.graph.sparql import syntax
from rightful.graph.sparql.offline import check_offline
from rightful.graph.sparql.syntax import Kind, Token

_XSD_STRING = f"<{XSD}string>"
# In these namespaces, a predicate can be a call.
_VENDOR_IRI = re.compile(
    r"<(bif:|sql:|java:|tag:stardog|https?://([\w.]+\.)?(openlinksw\.com|jena\.apache\.org|jena\.hpl\.hp\.com"
    r"|bigdata\.com|ontotext\.com|franz\.com|spinrdf\.org)[/:])",
    re.IGNORECASE,
)
_START_OF_A_TEST = re.compile(
    r"TRUE|FALSE|!|NOT|EXISTS|BOUND|REGEX|CONTAINS|STRSTARTS|STRENDS|SAMETERM|LANGMATCHES|IS[A-Z]+|<.*#BOOLEAN>"
)
_COMPARISONS = {"=", "!=", "<", ">", "<=", ">=", "&&", "||", "IN"}
_ENDS_OF_A_LIST = {"SELECT", "BY", "WHERE", "HAVING", "LIMIT", "OFFSET", "VALUES", "ORDER", "GROUP", "{", "}"}
_MAX_SORTED_ROWS = 10_000  # Virtuoso refuses a sort with a higher LIMIT.


@dataclass(frozen=True, slots=True)
class Portable:
    """A query that is ready to be sent.

    Attributes:
        text: The rewritten query.
        form: What it gives. CONSTRUCT stands for DESCRIBE too.
        columns: The columns of the original query. The caller fills in those of the parameters.
        booleans: The variables that hold the answer to a test, which some servers give as 0 or 1.
    """

    text: str
    form: Literal["SELECT", "ASK", "CONSTRUCT"]
    columns: list[str]
    booleans: set[str]


def portable(text: str, prefixes: dict[str, str], terms: Mapping[str, str], max_rows: int | None) -> Portable:
    """Rewrite a query, with each parameter replaced by its term from `terms`.

    Raises:
        BadInput: The query names a graph, a service or a vendor's extension.
        SyntaxError: The text is not a query.
    """
    original = _run_on_empty_store(text, prefixes)
    tokens = list(_with_terms(_canonical_tokens(text, prefixes), terms))
    _check_standard(tokens)

    form: Literal["SELECT", "ASK", "CONSTRUCT"] = "CONSTRUCT"
    columns = []
    if isinstance(original, ox.QuerySolutions):
        form = "SELECT"
        columns = [variable.value for variable in original.variables]
        tokens += _limit_clause(tokens, max_rows)
    elif isinstance(original, ox.QueryBoolean):
        form = "ASK"

    # `?a <b:c&&'d'>` is one IRI to some parsers and two comparisons to others. Both readings must pass.
    _run_on_empty_store(_join([_emptied(token) for token in tokens]), {})
    rewritten = _join(tokens)
    _run_on_empty_store(rewritten, {})
    return Portable(text=rewritten, form=form, columns=columns, booleans=set(_boolean_variables(tokens)))


def _run_on_empty_store(text: str, prefixes: dict[str, str]) -> object:
    """Have Oxigraph parse a query, which it does only by running it."""
    check_offline(text, prefixes)
    return ox.Store().query(text, prefixes=prefixes)


def _limit_clause(tokens: list[str], max_rows: int | None) -> list[str]:
    """Return a LIMIT, where one can be appended. It asks for one row more, which shows that the result was cut."""
    if max_rows is None or max_rows >= _MAX_SORTED_ROWS:
        return []
    if any(token.upper() in ("LIMIT", "OFFSET", "VALUES") for token in tokens):
        return []
    return ["LIMIT", str(max_rows + 1)]


def _is_iri(token: str) -> bool:
    return token.startswith("<") and token.endswith(">")


def _emptied(token: str) -> str:
    """Replace a string or an IRI by one whose content can be read in only one way."""
    if token.startswith('"'):
        return '""'
    if _is_iri(token):
        return _XSD_STRING
    return token


def _join(tokens: list[str]) -> str:
    pieces = []
    for previous, token in pairwise(["", *tokens]):
        is_part_of_literal = "^^" in (previous, token) or token.startswith("@")
        opens_call = token == "(" and previous.isalpha()  # Oxigraph allows no space after CONCAT or COALESCE.
        if not is_part_of_literal and not opens_call:
            pieces.append(" ")
        pieces.append(token)
    return "".join(pieces).strip()


def _canonical_tokens(text: str, prefixes: dict[str, str]) -> list[str]:
    """Read a text as tokens, with its prefixes applied and their declarations left out."""
    namespaces = dict(prefixes)
    base = None
    canonical: list[str] = []
    tokens = syntax.tokenize(text)
    for token in tokens:
        if token.keyword == "PREFIX":
            prefix = _next_text(tokens).removesuffix(":")
            namespaces[prefix] = _canonical_term(_next_text(tokens), base)[1:-1]
        elif token.keyword == "BASE":
            base = _canonical_term(_next_text(tokens), base)[1:-1]
        elif token.kind is Kind.NAME:
            canonical.append(_canonical_term(_expand(token.text, namespaces), base))
        elif token.kind in (Kind.STRING, Kind.IRI):
            canonical.append(_canonical_term(token.text, base))
        else:
            canonical.append(token.text)
        # Virtuoso takes a string with this datatype for another term than the plain string.
        if canonical[-2:] == ["^^", _XSD_STRING]:
            del canonical[-2:]
    if base:
        return ["BASE", f"<{base}>", *canonical]
    return canonical


def _next_text(tokens: Iterator[Token]) -> str:
    token = next(tokens, None)
    if token is None:
        raise SyntaxError("the query ends inside a declaration")
    return token.text


def _expand(name: str, namespaces: dict[str, str]) -> str:
    prefix, _, local = name.partition(":")
    if prefix not in namespaces:
        raise SyntaxError(f"the prefix {prefix}: is not declared")
    unescaped = local.replace("\\", "")
    return f"<{namespaces[prefix]}{unescaped}>"


def _canonical_term(term: str, base: str | None) -> str:
    """Write a string or an IRI as N-Triples does. Turtle spells both as SPARQL does, so its parser reads them."""
    quads = ox.parse(f"<a:> <a:> {term} .", ox.RdfFormat.TURTLE, base_iri=base)
    return str(next(quads).object)


def _with_terms(tokens: list[str], terms: Mapping[str, str]) -> Iterator[str]:
    """Yield the tokens with each parameter replaced by its term.

    A constant cannot stand in the list after SELECT, GROUP BY or ORDER BY. There a parameter is left out, or stays a
    variable if the list would otherwise be empty.
    """
    in_list = False
    list_has_member = False
    depth = 0
    for token, following in pairwise([*tokens, "}"]):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        word = token.upper()
        term = terms.get(token[1:]) if token.startswith(("?", "$")) else None

        if word in ("SELECT", "BY"):
            in_list = True
            list_has_member = False
            depth = 0
        elif word in _ENDS_OF_A_LIST and depth == 0:
            in_list = False
        elif term and in_list and depth == 0:
            if not list_has_member and following.upper() in _ENDS_OF_A_LIST:
                yield token
            continue
        elif word not in ("DISTINCT", "REDUCED"):
            list_has_member = True

        if term:
            yield from _canonical_tokens(term, {})
        else:
            yield token


def _check_standard(tokens: list[str]) -> None:
    """Refuse a query that names a graph, or that calls something which SPARQL 1.1 does not define."""
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        # A keyword needs no space around it, so it is sought inside words.
        if token[0].isalpha() and re.search("FROM|GRAPH", token, re.IGNORECASE):
            raise BadInput("no-such-dataset", "The store is one graph with no name. Leave out FROM and GRAPH.")
        # At the start of a pattern, an IRI before a bracket is the subject of a path.
        is_call = _is_iri(token) and following == "(" and previous not in ("{", ".")
        is_cast = token.startswith(f"<{XSD}")
        if (is_call and not is_cast) or _VENDOR_IRI.match(token):
            raise BadInput("not-standard", f"{token[:200]} is not part of SPARQL 1.1, so it is not sent to the server.")


def _boolean_variables(tokens: list[str]) -> Iterator[str]:
    """Yield the variable of each `(test AS ?variable)`."""
    # For each open bracket, the tokens that stand directly in it.
    levels: list[list[str]] = [[]]
    for token, following in pairwise(tokens):
        if token in ("(", "{"):
            levels.append([])
        elif token in (")", "}"):
            inner = levels.pop()
            if levels[-1]:
                levels[-1].append("()")
            else:  # An expression that starts with a bracket is judged by what the bracket holds.
                levels[-1] = inner
        elif token.upper() != "AS":
            levels[-1].append(token.upper())
        elif _is_test(levels[-1]):
            yield following[1:]


def _is_test(expression: list[str]) -> bool:
    if not expression:
        return False
    return bool(_START_OF_A_TEST.fullmatch(expression[0]) or _COMPARISONS.intersection(expression))
