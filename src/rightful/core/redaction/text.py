"""Replaces the credentials in a text.

What a shell would act on is kept, so that a second command cannot pass for part of a password.
"""

import re
from collections.abc import Iterable, Iterator

from rightful.core.redaction.commands import flag_spans
from rightful.core.redaction.forms import URL_PASSWORD, form_spans
from rightful.core.redaction.labels import labelled_spans
from rightful.core.redaction.names import is_placeholder
from rightful.core.redaction.patterns import Span, captured, compiled
from rightful.core.redaction.tokens import token_spans

HIDDEN = "[redacted]"

_MAX_PASSES = 6
_INERT = r"[^;&|<>$`()\n]+"
_WORD = re.compile(r"[a-z0-9]++|://")
_TOO_PLAIN = re.compile(r"[\d\s.,:+TZ-]*+|[A-Za-z0-9_-]{1,19}+")
"""A number, a time, or one word. A credential has a label or a place beside it, or else is longer than that word."""


def without_credentials(text: str) -> str:
    """Replace each credential in a text. The result has none, so a second call changes nothing."""
    if _TOO_PLAIN.fullmatch(text):
        return text
    # Replacing one credential can change how the text after it reads, and so uncover another.
    for _ in range(_MAX_PASSES):
        spans = list(_spans(text))
        shown = hide(text, spans) if spans else text
        if shown == text:
            return text
        text = shown
    return compiled(_INERT).sub(HIDDEN, text)


def without_url_password(text: str) -> str:
    """Replace only the password of a URL. What is left still tells one address from another."""
    if "://" not in text:
        return text
    return hide(text, map(captured, compiled(URL_PASSWORD).finditer(text)))


def argument_spans(text: str) -> Iterator[Span]:
    """Find the credentials that are known by their place in a command or a statement."""
    words = set(_WORD.findall(text.lower()))
    yield from form_spans(text, words)
    yield from flag_spans(text, words)


def _spans(text: str) -> Iterator[Span]:
    # Outside ASCII, lowering can change a text's length.
    lowered = text.encode("ascii", "replace").lower().decode()
    yield from labelled_spans(text, lowered)
    yield from argument_spans(text)
    yield from token_spans(text)


def hide(text: str, spans: Iterable[Span]) -> str:
    """Replace some parts of a text, which may overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif not is_placeholder(text[start:end]):
            merged.append((start, end))
    parts = []
    done = 0
    for start, end in merged:
        parts.append(text[done:start])
        parts.append(compiled(_INERT).sub(HIDDEN, text[start:end]))
        done = end
    parts.append(text[done:])
    return "".join(parts)
