"""A user's query, rewritten so that another server reads it as we do, and can do nothing with it but read one graph.

The text is written anew from its tokens: with no comment, no prefix, and each string and IRI in canonical form. So the
checks see the tokens that the server will, and a parameter is one more token.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import XSD
from rightful.graph.sparql.text import STRING, check_offline

_LETTER = r"[\w\u00b7\u0300-\u036f\u203f\u2040]"
_LOCAL = rf"(?:{_LETTER}|[:%-]|\\.)"
_TOKEN = re.compile(
    rf"""(?P<skip>\s+|\#[^\n\r]*)|(?P<term>{STRING}|<[^<>"{{}}|^`\s]*>)|[?$]{_LETTER}+|_:[\w-]+"""
    rf"|(?P<name>(?:[^\W\d_][\w.-]*)?:(?:{_LOCAL}(?:\.*{_LOCAL})*)?)|@[a-zA-Z0-9-]+"
    r"|[+-]?(?:\d+\.\d*(?=[eE])|\d*\.\d+|\d+)(?:[eE][+-]?\d+)?|\w+|\^\^|&&|\|\||[<>!]=|.",
    re.DOTALL,
)
# In these namespaces, a predicate can be a call.
_VENDORS = re.compile(
    r"<(bif:|sql:|java:|tag:stardog|https?://([\w.]+\.)?(openlinksw\.com|jena\.apache\.org|jena\.hpl\.hp\.com"
    r"|bigdata\.com|ontotext\.com|franz\.com|spinrdf\.org)[/:])",
    re.IGNORECASE,
)
_TESTS = re.compile(
    r"TRUE|FALSE|!|NOT|EXISTS|BOUND|REGEX|CONTAINS|STRSTARTS|STRENDS|SAMETERM|LANGMATCHES|IS[A-Z]+|<.*#BOOLEAN>"
)
_COMPARISONS = {"=", "!=", "<", ">", "<=", ">=", "&&", "||", "IN"}
_CLAUSES = {"SELECT", "BY", "WHERE", "HAVING", "LIMIT", "OFFSET", "VALUES", "ORDER", "GROUP", "{", "}"}
_SORTED_ROWS = 10_000  # Virtuoso refuses a sort with a higher LIMIT.


@dataclass(frozen=True, slots=True)
class Portable:
    """`form` is SELECT, ASK or CONSTRUCT, which stands for DESCRIBE too. `booleans` are columns that hold a test."""

    text: str
    form: str
    columns: list[str]
    booleans: set[str]


def portable(text: str, prefixes: dict[str, str], terms: Mapping[str, str], max_rows: int | None) -> Portable:
    """Raise BadInput or SyntaxError unless this is plain SPARQL. The caller fills in the parameters' own columns."""
    original = _parsed(text, prefixes)
    tokens = list(_bound(_tokens(text, prefixes), terms))
    _check(tokens)
    words = {token.upper() for token in tokens}
    if isinstance(original, ox.QuerySolutions):
        form, columns = "SELECT", [variable.value for variable in original.variables]
        if max_rows is not None and max_rows < _SORTED_ROWS and not words & {"LIMIT", "OFFSET", "VALUES"}:
            tokens += ["LIMIT", str(max_rows + 1)]
    else:
        form, columns = "ASK" if isinstance(original, ox.QueryBoolean) else "CONSTRUCT", []
    # `?a <b:c&&'d'>` is one IRI to some parsers and two comparisons to others. Both readings must pass.
    _parsed(_joined(['""' if t[0] == '"' else f"<{XSD}string>" if _is_iri(t) else t for t in tokens]), {})
    _parsed(written := _joined(tokens), {})
    return Portable(written, form, columns, set(_booleans(tokens)))


def _parsed(text: str, prefixes: dict[str, str]) -> object:
    check_offline(text, prefixes)
    return ox.Store().query(text, prefixes=prefixes)


def _is_iri(token: str) -> bool:
    return token[0] == "<" and token[-1] == ">"


def _joined(tokens: list[str]) -> str:
    def tight(before: str, token: str) -> bool:  # Oxigraph allows no space after CONCAT or COALESCE.
        return "^^" in (before, token) or token[0] == "@" or (token == "(" and before.isalpha())

    return "".join(t if tight(b, t) else f" {t}" for b, t in zip(["", *tokens], tokens, strict=False)).strip()


def _tokens(text: str, prefixes: dict[str, str]) -> list[str]:
    known, base, tokens = dict(prefixes), None, list[str]()
    matches = (match for match in _TOKEN.finditer(text) if not match["skip"])

    def canonical(token: str) -> str:
        return str(next(ox.parse(f"<a:> <a:> {token} .", ox.RdfFormat.TURTLE, base_iri=base)).object)

    for match in matches:
        token = match[0]
        if token.upper() == "PREFIX" and (name := next(matches, None)) and (iri := next(matches, None)):
            known[name[0][:-1]] = canonical(iri[0])[1:-1]
        elif token.upper() == "BASE" and (iri := next(matches, None)):
            base = canonical(iri[0])[1:-1]
        elif match["name"]:
            prefix, _, local = token.partition(":")
            if prefix not in known:
                raise SyntaxError(f"the prefix {prefix}: is not declared")
            tokens.append(canonical("<" + known[prefix] + local.replace("\\", "") + ">"))
        else:
            tokens.append(canonical(token) if match["term"] else token)
        if tokens[-2:] == ["^^", f"<{XSD}string>"]:  # Virtuoso takes it for another term than the plain string.
            del tokens[-2:]
    return ["BASE", f"<{base}>", *tokens] if base else tokens


def _bound(tokens: list[str], terms: Mapping[str, str]) -> Iterator[str]:
    """Each parameter replaced by its term. As a column or a key it is a constant, so it goes, unless it is alone."""
    listing, depth, listed = False, 0, False
    for token, following in zip(tokens, [*tokens[1:], "}"], strict=True):
        depth += (token == "(") - (token == ")")
        term = terms.get(token[1:]) if token[0] in "?$" else None
        if token.upper() in ("SELECT", "BY"):
            listing, depth, listed = True, 0, False
        elif token.upper() in _CLAUSES and not depth:
            listing = False
        elif term and listing and not depth:
            if listed or following.upper() not in _CLAUSES:
                continue
            term = None
        elif token.upper() not in ("DISTINCT", "REDUCED"):
            listed = True
        yield from _tokens(term, {}) if term else [token]


def _check(tokens: list[str]) -> None:
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token[0].isalpha() and re.search("FROM|GRAPH", token, re.IGNORECASE):
            raise BadInput("no-such-dataset", "The store is one graph with no name. Leave out FROM and GRAPH.")
        # At the start of a pattern, an IRI before a bracket is the subject of a path.
        called = _is_iri(token) and after == "(" and before not in ("{", ".") and not token.startswith(f"<{XSD}")
        if called or _VENDORS.match(token):
            raise BadInput("not-standard", f"{token[:200]} is not part of SPARQL 1.1, so it is not sent to the server.")


def _booleans(tokens: list[str]) -> Iterator[str]:
    """The variables of each `(test AS ?variable)`."""
    levels: list[list[str]] = [[]]
    for token, following in pairwise(tokens):
        if token in ("(", "{"):
            levels.append([])
        elif token in (")", "}"):
            inner = levels.pop()
            levels[-1] += ["()"] if levels[-1] else inner
        elif token.upper() != "AS":
            levels[-1].append(token.upper())
        elif levels[-1] and (_TESTS.fullmatch(levels[-1][0]) or _COMPARISONS.intersection(levels[-1])):
            yield following[1:]
