"""Finds the tokens that are known by their own shape, by the rules of gitleaks.

The rules are a data file in the `secretscreen` package, none of whose code is run. They are written for RE2, which
runs them in linear time. Reading them takes about 10 ms, so it waits for a text that holds something random.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from rightful.core.redaction.patterns import Span, compiled

_LONG_WORD = re.compile(r"(?<![\w+=~-])[\w+=~-]{20,}+", re.ASCII)
_HASH_OR_UUID = r"(?i)(?<![a-z\d])(?:[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12})|^[a-f\d]++$"
_RANDOM = r"[A-Za-z]\d++[A-Za-z]++\d|(?:[a-z]{1,2}+[A-Z]++){3}|[A-Z\d]{16}"

# gitleaks knows these at their exact lengths only. One that was cut short, or is of a newer length, is secret too.
_PREFIXED = (
    r"(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-|whsec_|gsk_|xai-"
    r"|AIza|ya29\.)(?=[a-z_-]*+[A-Z\d])[\w-]{16,}+|(?:hf|npm)_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16,}+"
    r"|eyJ[\w-]{6,}+(?:\.[\w-]*+){2,4})"
)
# The rules expect a space or a quote after a token. In prose, markup and URLs, it may be any of these.
_PUNCTUATION_AS_SPACES = bytes.maketrans(b",()[]{}<>&?!*", b" " * 13)


class Rule(NamedTuple):
    """A pattern, and the words in lower case of which a text must hold one for it to match."""

    pattern: str
    keywords: list[bytes]


def token_spans(text: str) -> Iterator[Span]:
    """Find the tokens of known services."""
    long_words = _LONG_WORD.findall(text)
    if not long_words:
        return
    for match in compiled(_PREFIXED).finditer(text):
        yield match.span()
    if not any(map(_is_random, long_words)):
        return
    # One byte for each character, so that positions are the text's.
    data = text.encode("ascii", "replace").translate(_PUNCTUATION_AS_SPACES).replace(b". ", b"  ").removesuffix(b".")
    lowered = data.lower()
    for rule in rules():
        for keyword in rule.keywords:
            if keyword in lowered:
                yield from _matches(rule, data)
                break


def _is_random(word: str) -> bool:
    """Hashes and UUIDs are everywhere, and no rule can tell one that is secret from one that is not."""
    rest = compiled(_HASH_OR_UUID).sub("", word)
    return bool(compiled(_RANDOM).search(rest))


def _matches(rule: Rule, data: bytes) -> Iterator[Span]:
    for match in _engine(rule.pattern).finditer(data):
        start, end = match.span()
        # As in gitleaks, the first group is the secret. Some rules have a group only around a small part of it.
        if match.re.groups and 2 * (match.end(1) - match.start(1)) > end - start:
            start, end = match.span(1)
        if _is_random(data[start:end].decode()):
            yield start, end


@cache
def _engine(pattern: str) -> Any:
    import re2

    return re2.compile(pattern.encode())


@cache
def rules() -> list[Rule]:
    """Read the rules that match a token by itself.

    Those that go by a label are left out: they take `idempotency_key` and clients' public ids for secrets.
    """
    import tomllib

    package = find_spec("secretscreen")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("Credentials cannot be redacted without secretscreen. Install rightful again.")
    config = tomllib.loads(Path(package.origin).with_name("gitleaks.toml").read_text(encoding="utf-8"))
    found = []
    for rule in config["rules"]:
        needs_context = "path" in rule or "=>" in rule["regex"] or rule["id"].startswith(("curl-", "private-key"))
        if not needs_context:
            found.append(Rule(rule["regex"], [keyword.encode() for keyword in rule["keywords"]]))
    return found
