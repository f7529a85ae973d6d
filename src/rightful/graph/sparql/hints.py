"""Hints on a user's query that runs, and that probably does not ask what its author meant."""

import re
from collections.abc import Iterator

from rightful.core import resources
from rightful.core.vocabulary import OWL
from rightful.graph.shacl.shapes import read_bundled
from rightful.graph.sparql import syntax
from rightful.graph.turtle import prefixed

_TOTAL = re.compile(r"\b(SUM|AVG|COUNT)\s*\(", re.IGNORECASE)
_ROWS_ONCE = (
    "A field is on a row's raw data and on its evidence, under every version that read it, and evidence goes stale. "
    "To count each row once, match `?row a alg:RawData ; core:current true`."
)
_CALLS_ONCE = (
    "A call has arguments each time that the gate was asked, whatever it answered. "
    "To count only what reached the tool, once, add `?call gate:attempted true`."
)
_WHOLE_TIME = (
    "A stored time has a type and a zone. Comparing it with text, a date or a time with no zone leaves out rows. "
    'Write a time as "2026-03-02T09:00:00Z"^^xsd:dateTime.'
)
_TIME_PROPERTIES = frozenset(["alg:time", "alg:emittedAt", "prov:generatedAtTime"])
_QUOTED_TIME = re.compile(r"""["']\d{4}-\d\d-\d\d([T ][\d:.]+)?(?P<zone>Z|[+-]\d\d:\d\d)?["']""")
_COMPARISONS = frozenset(["<", "<=", "=", "!=", ">=", ">"])
_CHOOSE_CALLS = frozenset(["gate:attempted", "gate:attempt", "gate:outcome", "gate:resumes"])


def hints_on(query: str) -> list[str]:
    """Write a sentence or two for each likely mistake in a query."""
    names = syntax.prefixed_names(query)
    hints = list(_inferred_properties(names))
    has_field = any(name.startswith("field:") for name in names)
    if has_field and _TOTAL.search(syntax.code_of(query)):
        hints += _repeats_in_a_total(names)
    if names & _TIME_PROPERTIES and _has_incomparable_time(query):
        hints.append(_WHOLE_TIME)
    return hints


def _has_incomparable_time(query: str) -> bool:
    """Say whether a query writes a time with no zone, or compares with one that has no type."""
    tokens = list(syntax.tokenize(query))
    if any(token.keyword == "STR" for token in tokens):
        return False  # Its author may be comparing times as text, which works.
    texts = [token.text for token in tokens]
    for before, text, after in zip(texts, texts[1:], texts[2:], strict=False):
        time = _QUOTED_TIME.fullmatch(text)
        if time is None:
            continue
        if after == "^^":
            if not time["zone"]:
                return True
        elif before in _COMPARISONS or after in _COMPARISONS:
            return True
    return False


def _repeats_in_a_total(names: frozenset[str]) -> Iterator[str]:
    if any(name.startswith("gate:") for name in names):
        if "gate:argument" in names and names.isdisjoint(_CHOOSE_CALLS):
            yield _CALLS_ONCE
    elif "core:current" not in names or names.isdisjoint(["alg:RawData", "alg:concerns"]):
        yield _ROWS_ONCE


def _inferred_properties(names: frozenset[str]) -> Iterator[str]:
    ontology, _ = read_bundled(resources.ONTOLOGY)
    for inverse, stored in ontology.pairs(f"{OWL}inverseOf"):
        name = prefixed(inverse.value)
        if name in names:
            yield f"Only a reasoner gives {name}, so no record has it. Write ^{prefixed(stored.value)}."
