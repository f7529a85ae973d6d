"""The user's own terms in a purpose: how they are written, and which namespace each prefix stands for.

A prefix that the file does not declare is taken from the loads, and is then stored with the version. So a later load
cannot change what a stored purpose's terms mean.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pyoxigraph as ox

from rightful.algebra.purposes.load_rules import load_rules, parts_of
from rightful.algebra.purposes.model import Prefix, Purpose
from rightful.core.errors import suggest_if_close
from rightful.core.iris import SCHEME
from rightful.core.vocabulary import BASE, KNOWN_PREFIXES, PREFIXES
from rightful.ledger.declarations.table import Declaration

PREFIX = re.compile(r"([^\W\d_]([\w.-]*[\w-])?)?")
PLACEHOLDER = "{}"
_FULL_IRI = re.compile(r"[a-z][a-z0-9+.-]*://|urn:", re.IGNORECASE)


class Term(NamedTuple):
    """A prefixed name or an IRI, and where a purpose has it."""

    text: str
    declaration: Declaration
    key: str
    is_read: bool
    """Whether it is looked up in the loads, which must then have it."""


def prefix_of(text: str) -> str | None:
    """Return the prefix of what is written as a prefixed name, or else None."""
    prefix, colon, _ = text.partition(":")
    if colon and PREFIX.fullmatch(prefix) and not _FULL_IRI.match(text):
        return prefix
    return None


def expand(text: str, namespaces: Mapping[str, str]) -> str | None:
    """Return what a text stands for if it is written as an IRI or with one of these prefixes. It may not be valid."""
    if text.startswith("<") and text.endswith(">"):
        return text[1:-1]
    if _FULL_IRI.match(text):
        return text
    prefix = prefix_of(text)
    if prefix is None or prefix not in namespaces:
        return None
    return namespaces[prefix] + text.partition(":")[2]


def iri_of(purpose: Purpose, text: str) -> str:
    """Return what one of a purpose's terms stands for. Its prefixes must have been filled in."""
    iri = expand(text, KNOWN_PREFIXES | purpose.namespaces)
    assert iri is not None, "a purpose is checked to have the prefixes of its terms"
    return iri


def check_iri(iri: str) -> None:
    """Raise ValueError, with the reason, unless a text is a valid IRI that is not one of Rightful's."""
    try:
        ox.NamedNode(iri)
    except ValueError as error:
        raise ValueError(f"it is not a valid IRI ({error})") from None
    if iri.startswith((SCHEME, BASE)):
        raise ValueError("it is one of Rightful's own IRIs")
    # Readers of RDF disagree on whether these steps are kept, so the IRI would not join.
    if {".", ".."}.intersection(re.split("[?#]", iri)[0].split("/")):
        raise ValueError("its path has a step that is `.` or `..`")


def terms_of(purpose: Purpose) -> Iterator[Term]:
    """Yield each of the user's terms that a purpose names."""
    if entity_iri := purpose.entity_iri:
        if entity_iri.template:
            yield Term(entity_iri.template, declaration=entity_iri, key="template", is_read=False)
        for text in entity_iri.match:
            yield Term(text, declaration=entity_iri, key="match", is_read=True)
    for event in purpose.events.values():
        for field in event.fields.values():
            if field.own_property:
                yield Term(field.own_property, declaration=field, key="property", is_read=False)
    for placed in load_rules(purpose):
        parsed = parts_of(placed.rule)
        for prefix in sorted(parsed.prefixes):
            yield Term(f"{prefix}:", declaration=placed.declaration, key=placed.key, is_read=False)
        for text in parsed.spellings.values():
            if prefix_of(text) not in (*PREFIXES, None) and text != "rdf:type":
                yield Term(text, declaration=placed.declaration, key=placed.key, is_read=True)


def reads_loads(purpose: Purpose) -> bool:
    """Say whether what a purpose concludes can depend on a load."""
    return purpose.entity_iri is not None or bool(load_rules(purpose))


def with_prefixes(purpose: Purpose, *, stored: Mapping[str, str], loaded: Mapping[str, Sequence[str]]) -> Purpose:
    """Return a purpose that declares the prefix of each of its terms.

    Args:
        purpose: The purpose as its file has it.
        stored: The prefixes with which this version is in the store already, if it is. They come before the loads'.
        loaded: The namespaces that the loads give each prefix.

    Raises:
        BadInput: A prefix is unknown, or the loads disagree on it.
    """
    prefixes = dict(purpose.prefixes)
    for term in terms_of(purpose):
        prefix = prefix_of(term.text)
        if prefix is None or prefix in purpose.namespaces or prefix in PREFIXES:
            continue
        choices = [stored[prefix]] if prefix in stored else loaded.get(prefix, ())
        if not choices and prefix in KNOWN_PREFIXES:
            continue
        if len(choices) != 1:
            raise term.declaration.error(term.key, _describe_missing(prefix, choices, [*loaded, *purpose.namespaces]))
        name = prefix or Prefix.EMPTY
        prefixes[name] = Prefix(name=name, namespace=choices[0])
    return replace(purpose, prefixes=dict(sorted(prefixes.items())))


def _describe_missing(prefix: str, choices: Sequence[str], known: Sequence[str]) -> str:
    name = prefix or f"`{Prefix.EMPTY}`"
    if choices:
        return f"the loads disagree on the prefix {name}: {', '.join(choices)}. Choose one under `prefixes`."
    advice = "Load a file that declares it with `rightful load`, or declare it under `prefixes`."
    return f"unknown prefix {name}.{suggest_if_close(prefix, known)} {advice}"
