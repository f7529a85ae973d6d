"""Loads as readers of the whole graph take them: as lines of N-Triples, and as prefixes."""

import heapq
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES
from rightful.ledger.loads.knowledge import LoadedGraph

END_OF_LINE = " .\n"
_LINES_AT_A_TIME = 5000
_START_OF_A_NAME = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
_PREFIX = re.compile(rf"([{_START_OF_A_NAME}]([{_START_OF_A_NAME}0-9_.-]*[{_START_OF_A_NAME}0-9_-])?)?")


def lines_of(graph: LoadedGraph) -> Iterator[str]:
    """Yield a load's triples as lines of N-Triples, in order."""
    for text in graph.ntriples():
        # A literal may hold characters at which `splitlines` would break too.
        for line in text.split("\n")[:-1]:
            yield f"{line}\n"


def quads_of(graphs: Iterable[LoadedGraph]) -> Iterator[ox.Quad]:
    """Yield the triples of some loads. One that several have comes once."""
    lines = (line for line, _ in groupby(heapq.merge(*map(lines_of, graphs))))
    return parse_lines(lines)


def parse_lines(lines: Iterator[str]) -> Iterator[ox.Quad]:
    """Parse lines of N-Triples that we wrote, a few at a time. Blank nodes keep their labels."""
    while text := "".join(islice(lines, _LINES_AT_A_TIME)):
        yield from ox.parse(text, ox.RdfFormat.N_TRIPLES, lenient=True)


def usable_prefixes(prefixes: Mapping[str, str]) -> dict[str, str]:
    """Keep the prefixes that SPARQL and Turtle can spell. RDF/XML and JSON-LD allow others."""
    return {prefix: iri for prefix, iri in prefixes.items() if _PREFIX.fullmatch(prefix) and is_valid_iri(iri)}


def prefixes_for_export(graphs: Iterable[LoadedGraph]) -> dict[str, str]:
    """Return our prefixes and those of some loads. Where they disagree, the first wins, and other IRIs stay whole."""
    prefixes = dict(PREFIXES)
    for graph in graphs:
        for prefix, namespace in usable_prefixes(graph.prefixes).items():
            # RDF/XML keeps these prefixes for itself.
            is_reserved = prefix.lower().startswith("xml") or prefix in ("", "rdf", "its")
            if not is_reserved and namespace not in prefixes.values():
                prefixes.setdefault(prefix, namespace)
    return prefixes


def is_valid_iri(text: str) -> bool:
    """Say whether a text is an absolute IRI."""
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True
