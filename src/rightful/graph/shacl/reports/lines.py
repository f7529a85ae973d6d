"""Finding the file and the line at which a node is described.

The RDF parser is fed a line at a time, so prefixes and any syntax are understood.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph import files as rdf_files
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.shapes import Term

_LARGEST_FILE = 20_000_000


def locate(findings: Sequence[Violation], files: Sequence[str]) -> tuple[Violation, ...]:
    """Give each finding the file and the line of the first statement about its node, where there is one."""
    only_file = files[0] if len(files) == 1 else None
    # The nodes to look for, by the file that they are known to be in. Those under None may be in any.
    sought: dict[str | None, set[str]] = {}
    for finding in findings:
        if not finding.focus.startswith("_:"):
            sought.setdefault(finding.file or only_file, set()).add(finding.focus)

    places: dict[tuple[str | None, str], tuple[str, int | None]] = {}
    for file in files:
        known_file = file if file in sought else None
        nodes = sought.get(known_file, set())
        for node, line in _search(Path(file), nodes, only_for_lines=known_file is not None).items():
            places[known_file, node] = (file, line)
            nodes.remove(node)

    located = []
    for finding in findings:
        known_file = finding.file or only_file
        found_file, line = places.get((known_file, finding.focus), (known_file, None))
        located.append(replace(finding, file=found_file, line=line))
    return tuple(located)


def _search(path: Path, nodes: set[str], *, only_for_lines: bool) -> dict[str, int | None]:
    """Find which of these nodes a file describes, each with its first line if the file has lines."""
    lines: dict[str, int | None] = {}
    # A pipe cannot be read twice, and a file may have changed. The finding then stands without a line.
    with suppress(OSError, SyntaxError, BadInput):
        if not nodes or not path.is_file() or (only_for_lines and not _has_lines(path)):
            return lines
        for subject, line in _subjects(path):
            if subject.value in nodes:
                lines.setdefault(subject.value, line)
                if len(lines) == len(nodes):
                    break
    return lines


def _has_lines(path: Path) -> bool:
    """Say whether line numbers can be had at a fair cost. The parser of JSON-LD reads ahead, so it gives none."""
    if path.suffix.lower() == ".gz" or rdf_files.format_of(path) == ox.RdfFormat.JSON_LD:
        return False
    return path.stat().st_size <= _LARGEST_FILE


def _subjects(path: Path) -> Iterator[tuple[Term, int | None]]:
    """Yield the subject of each statement, with the line that the parser had reached."""
    if not _has_lines(path):
        for quad in rdf_files.read(path):
            yield quad.subject, None
        return
    with path.open("rb") as stream:
        rdf_files.skip_byte_order_mark(stream)
        reader: Any = _LineReader(stream)
        for quad in ox.parse(reader, rdf_files.format_of(path), base_iri=path.absolute().as_uri()):
            yield quad.subject, reader.line_number


class _LineReader:
    """A stream that never gives more than a line at once, and knows which it gave last."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._at_start_of_line = True
        self.line_number = 0

    def read(self, size: int = -1) -> bytes:
        chunk = self._stream.readline(size)
        if chunk and self._at_start_of_line:
            self.line_number += 1
        self._at_start_of_line = chunk.endswith(b"\n")
        return chunk
