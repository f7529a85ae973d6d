"""Shows users' text and IRIs as people read them. This imports little, because every command starts with it."""

import re
import unicodedata

from rightful.core.vocabulary import KNOWN_PREFIXES, SH

# Control characters, and those that reorder or break a line, could forge or hide output.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SHOWN_PREFIXES = KNOWN_PREFIXES | {"sh": SH}


def printable(text: str) -> str:
    """Escape the characters that could forge or hide output on a terminal."""
    return _UNSAFE.sub(_escape, text)


def _escape(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()


def short(iri: str) -> str:
    """Shorten a record's IRI to its short id, and a term's to its prefixed name. Any other stays whole."""
    from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri

    if re.fullmatch(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/\w+", iri):
        return Iri(iri).short
    for prefix, namespace in _SHOWN_PREFIXES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    return iri


def counted(number: int, noun: str) -> str:
    """Write a number with a noun whose plural takes an s: `1 row`, `1,200 rows`."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def as_it_looks(name: str) -> str:
    """Give one spelling to names that a reader cannot tell apart: without spaces around them, or unseen characters."""
    composed = unicodedata.normalize("NFKC", name)
    visible = "".join(character for character in composed if unicodedata.category(character) != "Cf")
    return visible.strip() or name
