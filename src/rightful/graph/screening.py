"""Screening RDF on its way to the parser, which is native code. What would crash it, or be misread by it, stops here.

Malformed input raises SyntaxError. Input that is well formed but unsafe raises `Refusal`.
"""

import json
from collections.abc import Generator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

import pyoxigraph as ox

from rightful.core.strict_json import RepeatedKey, cause, depth, refuse_repeated_keys

MAX_DEPTH = 200
MAX_PREFIXES = 500
MAX_TRIPLE_TERMS = 1000
TRIPLE_TERM = b"<<("
_SHORT_READ = 4096  # Too few bytes to hold `MAX_TRIPLE_TERMS` whole terms.
_XML_CHUNK = 1 << 20
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"


class Refusal(Exception):
    """Why a file is not parsed. The message ends a sentence that starts with the file's name."""


def statements(stream: IO[bytes], rdf_format: ox.RdfFormat, base: str) -> Generator[ox.Quad, None, dict[str, str]]:
    """Screen a stream and parse it, and then return its prefixes. Relative IRIs are resolved against `base`."""
    if rdf_format == ox.RdfFormat.JSON_LD:
        content = stream.read()
        _check_json(content)
        _check_nothing_is_dropped(content, base)
        parser = ox.parse(content, rdf_format, base_iri=base, rename_blank_nodes=True)
        yield from parser
        return parser.prefixes
    if rdf_format == ox.RdfFormat.RDF_XML:
        with TemporaryFile() as plain_xml:
            rewriter = _XmlRewriter(plain_xml)
            rewriter.rewrite(stream)
            plain_xml.seek(0)
            yield from ox.parse(plain_xml, rdf_format, base_iri=base, rename_blank_nodes=True)
        # The parser forgets each prefix at the end of the element that declares it.
        return rewriter.prefixes
    counter: Any = _TripleTermCounter(stream)
    parser = ox.parse(counter, rdf_format, base_iri=base, rename_blank_nodes=True)
    for quad in parser:
        counter.opened = 0
        yield quad
    return parser.prefixes


class _TripleTermCounter:
    """A stream of Turtle that counts the triple terms opened since the last statement.

    Of all Turtle's brackets, only these make the parser recurse.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._unread = b""
        self._last_bytes = b""  # A bracket may be split between two reads.
        self.opened = 0

    def read(self, size: int) -> bytes:
        available = self._unread or self._stream.read(size)
        # The parser scans an unfinished term again after each read, so reads are short only where they must be.
        if TRIPLE_TERM in available:
            size = min(size, _SHORT_READ)
        chunk = available[:size]
        self._unread = available[size:]

        scanned = self._last_bytes + chunk
        self.opened += scanned.count(TRIPLE_TERM)
        self._last_bytes = scanned[1 - len(TRIPLE_TERM) :]
        if self.opened > MAX_TRIPLE_TERMS:
            raise Refusal(f"nests triple terms deeper than the limit of {MAX_TRIPLE_TERMS:,}")
        return chunk


def _check_json(content: bytes) -> None:
    """Check that JSON-LD is strict JSON, is not nested too deep, and has only safe contexts."""
    try:
        document = json.loads(content.decode(), object_pairs_hook=_checked_object, parse_int=str)
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    except RepeatedKey as error:
        raise SyntaxError(f"{error}.") from None
    except json.JSONDecodeError as error:
        raise SyntaxError(f"line {error.lineno}: {cause(error)}.") from None
    except UnicodeError:
        raise SyntaxError("it is not UTF-8 text.") from None
    if depth(document) > MAX_DEPTH:
        raise Refusal(_TOO_DEEP)


def _checked_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = refuse_repeated_keys(pairs)
    contexts = members.get("@context")
    if not isinstance(contexts, list):
        contexts = [contexts]
    for context in contexts:
        if isinstance(context, str) or (isinstance(context, dict) and "@import" in context):
            raise Refusal("takes its @context from elsewhere, and nothing is ever fetched. Put the context in the file")
        # The parser recurses to follow terms that are defined by other terms.
        if isinstance(context, dict) and len(_terms_built_on(context)) > MAX_PREFIXES:
            raise Refusal(f"has a @context that builds on more of its own terms than the limit of {MAX_PREFIXES}")
    return members


def _terms_built_on(context: dict[str, Any]) -> set[str]:
    """Find the terms of a context that the definitions of its other terms use."""
    used: set[str] = set()
    for term, definition in context.items():
        parts = [term, *definition.values()] if isinstance(definition, dict) else [term, definition]
        prefixes = {part.partition(":")[0] for part in parts if isinstance(part, str)}
        used |= prefixes - {term}
    return used & context.keys()


def _check_nothing_is_dropped(content: bytes, base: str) -> None:
    """Refuse a malformed IRI or language. JSON-LD drops all that is said of one, and the rest may well conform."""
    with suppress(SyntaxError):  # The strict reading that follows says what is wrong.
        for quad in ox.parse(content, ox.RdfFormat.JSON_LD, base_iri=base, lenient=True):
            predicate = quad.predicate.value
            if ":" in predicate and not predicate.startswith("_:"):
                for term in quad:
                    _check_term(term)


def _check_term(term: object) -> None:
    """Build a leniently parsed term again, since the constructors are strict."""
    try:
        if isinstance(term, ox.NamedNode):
            ox.NamedNode(term.value)
        elif isinstance(term, ox.Literal) and term.language:
            ox.Literal("", language=term.language)
    except ValueError as error:
        raise Refusal(f"holds {str(term)[-200:]}, which is malformed and would be left out: {error}") from None


class _XmlRewriter:
    """Copies XML as UTF-8 with no entities.

    Unlike the RDF parser, Expat bounds the expansion of entities, reads CRLF as LF, and notices a file that is cut off.
    """

    def __init__(self, output: IO[bytes]) -> None:
        from xml.sax.saxutils import XMLGenerator  # This imports urllib, which is slow.

        self._writer = XMLGenerator(output, "utf-8")
        self._depth = 0
        self._entities = 0
        self.prefixes: dict[str, str] = {}
        """Those that the outermost element declares."""

    def rewrite(self, stream: IO[bytes]) -> None:
        """Read a whole document, and write its plain form to the output."""
        from xml.parsers import expat

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._writer.characters
        parser.EntityDeclHandler = self._declare_entity
        parser.StartDoctypeDeclHandler = lambda _name, system_id, *_: _refuse_external(system_id)
        # Without these two, an entity could vanish with no error.
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.SkippedEntityHandler = lambda name, _: _refuse_external(name)
        try:
            while chunk := stream.read(_XML_CHUNK):
                parser.Parse(chunk)
            parser.Parse(b"", True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise SyntaxError(str(error)) from None
        self._writer.endDocument()

    def _start_element(self, name: str, attributes: Any) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Refusal(_TOO_DEEP)
        if self._depth == 1:
            for attribute, namespace in attributes.items():
                keyword, _, prefix = attribute.partition(":")
                if keyword == "xmlns" and namespace:
                    self.prefixes[prefix] = namespace
        self._writer.startElement(name, attributes)

    def _end_element(self, name: str) -> None:
        self._depth -= 1
        self._writer.endElement(name)

    def _declare_entity(
        self, _name: str, _is_parameter: bool, _value: object, _base: object, system_id: str | None, *_: object
    ) -> None:
        _refuse_external(system_id)
        self._entities += 1
        # Expat recurses to follow a chain of entities.
        if self._entities > MAX_PREFIXES:
            raise Refusal(f"declares more XML entities than the limit of {MAX_PREFIXES}")


def _refuse_external(source: str | None) -> None:
    if source is not None:
        raise Refusal("has a DTD or an entity that is kept elsewhere, and nothing is ever fetched. Put it in the file")
