"""Writing JSON-LD as a stream, with a `@context` of prefixes and with classes under `@type`.

Oxigraph's own writer gives `rdf:type` as a plain key, which no frame matches by type. What is written here reads back
as the same triples: a number that JSON could round stays text, and no IRI is left to be mistaken for a prefixed name.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby, islice
from typing import IO, Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import XSD
from rightful.graph.shacl.shapes import TYPE, Term

MOST_IN_NODE = 1_000
"""A subject with more statements is written as several objects with one `@id`, so that memory stays bounded."""

_PREFIX_NAME = re.compile(r"[^\W\d_][\w.-]*")
_NAMESPACE_ENDS = (":", "/", "?", "#", "[", "]", "@")
"""A term whose IRI ends otherwise is a prefix only if it says so."""
_SAFE_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
"""An integer that JSON writes in the same way, and that a double holds exactly."""
_BOOLEANS = {"true": True, "false": False}
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(statements: Iterable[ox.Triple | ox.Quad], output: IO[bytes], prefixes: Mapping[str, str]) -> None:
    """Write statements as a JSON-LD document of one graph, with a line for each subject.

    Raises:
        BadInput: A statement has a triple as its value.
    """
    usable = _usable(prefixes)
    with_prefixes = _NodeWriter(usable)
    in_full = _NodeWriter({})
    output.write(f'{{"@context": {_to_json(_context(usable))},\n"@graph": ['.encode())
    separator = "\n"
    for group in _groups(statements):
        try:
            node = with_prefixes.node(group)
        except _LooksPrefixed:
            node = {"@context": None, **in_full.node(group)}
        output.write((separator + _to_json(node)).encode())
        separator = ",\n"
    output.write(b"\n]}\n")
    output.flush()


def _usable(prefixes: Mapping[str, str]) -> dict[str, str]:
    """Leave out the prefixes that JSON-LD does not allow, and those that are the scheme of a record or a namespace."""
    schemes = {"urn", *(namespace.partition(":")[0] for namespace in prefixes.values())}
    usable = {}
    for name, namespace in prefixes.items():
        if _PREFIX_NAME.fullmatch(name) and name not in schemes:
            usable[name] = namespace
    return usable


def _context(prefixes: dict[str, str]) -> dict[str, object]:
    context: dict[str, object] = {}
    for name, namespace in prefixes.items():
        if namespace.endswith(_NAMESPACE_ENDS):
            context[name] = namespace
        else:
            context["@version"] = 1.1
            context[name] = {"@id": namespace, "@prefix": True}
    return context


def _groups(statements: Iterable[ox.Triple | ox.Quad]) -> Iterator[list[ox.Triple | ox.Quad]]:
    """Gather the neighbouring statements of each subject."""
    for _, of_subject in groupby(statements, key=lambda statement: statement.subject):
        while group := list(islice(of_subject, MOST_IN_NODE)):
            yield group


class _LooksPrefixed(Exception):
    """An IRI has a scheme that is also a prefix, as in `tel:123`, so a reader would expand it."""


class _NodeWriter:
    """Turns statements into node objects, with IRIs shortened by some prefixes."""

    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefix_of = {namespace: name for name, namespace in prefixes.items()}
        self._namespaces = tuple(sorted(self._prefix_of, key=len, reverse=True))
        self._like_prefixes = tuple(name + ":" for name in prefixes)
        self._shortened = lru_cache(maxsize=4096)(self._shorten)

    def node(self, statements: list[ox.Triple | ox.Quad]) -> dict[str, Any]:
        """Make the object for some statements of one subject."""
        classes = []
        values_of: dict[str, list[object]] = {}
        for statement in statements:
            predicate = statement.predicate.value
            value = statement.object
            if predicate == TYPE and isinstance(value, ox.NamedNode):
                classes.append(self._shortened(value.value))
            else:
                values_of.setdefault(self._shortened(predicate), []).append(self._value(value))

        node: dict[str, Any] = {}
        if classes:
            node["@type"] = _one_or_list(classes)  # A reader that streams wants it before the other keys.
        node["@id"] = self._identifier(statements[0].subject)
        for key, values in values_of.items():
            node[key] = _one_or_list(values)
        return node

    def _value(self, term: Term) -> object:
        if isinstance(term, ox.Literal):
            return self._literal(term)
        return {"@id": self._identifier(term)}

    def _identifier(self, term: Term) -> str:
        if isinstance(term, ox.NamedNode):
            return self._shortened(term.value)
        if isinstance(term, ox.BlankNode):
            return str(term)
        raise BadInput("not-jsonld", "There is a triple term, which JSON-LD cannot hold. Choose another format.")

    def _literal(self, literal: ox.Literal) -> object:
        text = literal.value
        datatype = literal.datatype.value
        if datatype == XSD + "string":
            return text
        if datatype == XSD + "boolean" and text in _BOOLEANS:
            return _BOOLEANS[text]
        if datatype == XSD + "integer" and _SAFE_INTEGER.fullmatch(text):
            return int(text)
        if literal.language is None:
            return {"@type": self._shortened(datatype), "@value": text}
        if literal.direction is None:
            return {"@value": text, "@language": literal.language}
        return {"@value": text, "@language": literal.language, "@direction": str(literal.direction)}

    def _shorten(self, iri: str) -> str:
        if iri.startswith(self._namespaces):
            namespace = next(filter(iri.startswith, self._namespaces))
            local_name = iri.removeprefix(namespace)
            # A reader takes `name://…` for a whole IRI.
            if local_name and not local_name.startswith("//"):
                return f"{self._prefix_of[namespace]}:{local_name}"
        if iri.startswith(self._like_prefixes):
            raise _LooksPrefixed
        return iri


def _one_or_list(values: list[Any]) -> object:
    if len(values) == 1:
        return values[0]
    return values
