"""A triple as a line of text, in the two orders in which a load is sorted. Terms are spelt as in N-Triples.

A line by subject is `SUBJECT PROPERTY OBJECT`. A line by object is `KEY PROPERTY SUBJECT`, and then the object unless
that is its own key. SPARQL engines take `1.50` and `1.5` for one term, so all spellings of a value have one key.
"""

from hashlib import sha256
from typing import TypeAlias

from rightful.core.vocabulary import XSD

Triple: TypeAlias = tuple[str, str, str]

_TYPED = f'"^^<{XSD}'
_INTEGERS = "integer long int short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger"
_UNSIGNED = "unsignedLong unsignedInt unsignedShort unsignedByte"
_NUMBERS = frozenset(f"{name}>" for name in f"{_INTEGERS} {_UNSIGNED} decimal double".split())
_TEXTS = frozenset(f"{name}>" for name in ("anyURI", "token", "normalizedString", "language", "Name", "NCName"))
_ANY_VALUE = "#"
"""The one key of times, booleans and the like, which have many spellings and seldom identify anything."""
_LONGEST_KEY = 200


def key_of(term: str) -> str:
    """Give the key under which an object is found. Other objects may share it."""
    quoted, typed, datatype = term.rpartition(_TYPED)
    if typed and term[0] == '"' and term[-1] == ">" and datatype not in _TEXTS:
        if datatype not in _NUMBERS:
            return _ANY_VALUE
        try:
            # Adding zero turns -0.0 into 0.0.
            return f"#{float(quoted[1:]) + 0.0}"
        except ValueError:
            return _ANY_VALUE
    if len(term) > _LONGEST_KEY:
        return f"#{sha256(term.encode()).hexdigest()}"
    return term


def by_object(line: str) -> str:
    """Turn a line by subject into the line by object. Both end in a line break."""
    subject, predicate, term = line[:-1].split(" ", 2)
    key = key_of(term)
    if key == term:
        return f"{key} {predicate} {subject}\n"
    return f"{key} {predicate} {subject} {term}\n"


def start_of(first: str, predicate: str | None) -> str:
    """Give what the lines of a subject or a key start with, if they are to have one property or any."""
    return f"{first} {predicate} " if predicate else f"{first} "


def read_by_subject(line: str) -> Triple:
    """Read a line by subject that has no line break."""
    subject, predicate, term = line.split(" ", 2)
    return subject, predicate, term


def read_by_object(line: str, key: str) -> Triple:
    """Read a line by object that has no line break, and whose key is known."""
    predicate, subject, *term = line[len(key) + 1 :].split(" ", 2)
    return subject, predicate, term[0] if term else key
