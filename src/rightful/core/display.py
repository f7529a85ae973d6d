"""Users' text and IRIs as people read them. This imports little, because every command starts with it."""

import re

# Control characters, and those that reorder or break a line, could forge or hide output.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def short(iri: str) -> str:
    """An IRI as a short id or a prefixed name."""
    from rightful.core.iris import SCHEME, Iri
    from rightful.graph.shacl.shapes import SH
    from rightful.graph.sparql.text import KNOWN_PREFIXES

    if re.fullmatch(rf"{SCHEME}[0-9a-f]{{32}}/\w+", iri):
        return Iri(iri).short
    prefixes = (KNOWN_PREFIXES | {"sh": SH}).items()
    return next((f"{name}:{iri[len(base) :]}" for name, base in prefixes if iri.startswith(base)), iri)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
