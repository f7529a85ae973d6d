"""Where a record is described. The parser is given a line at a time, so prefixes and any syntax are understood."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph import files as rdf_files
from rightful.graph.shacl.violations import Violation

_LARGEST = 20_000_000


class _Lines:
    """A stream that never gives more than a line at once, and knows which it gave last."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._ended, self.number = stream, True, 0

    def read(self, size: int = -1) -> bytes:
        line = self._stream.readline(size)
        self.number += bool(line) and self._ended
        self._ended = line.endswith(b"\n")
        return line


def _has_lines(path: Path) -> bool:
    plain = path.suffix.lower() != ".gz" and rdf_files.format_of(path) != ox.RdfFormat.JSON_LD  # That is read ahead.
    return plain and path.stat().st_size <= _LARGEST


def _subjects(path: Path) -> Iterator[tuple[Any, int | None]]:
    if not _has_lines(path):
        yield from ((quad.subject, None) for quad in rdf_files.read(path))
        return
    with path.open("rb") as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        lines: Any = _Lines(stream)
        for quad in ox.parse(lines, rdf_files.format_of(path), base_iri=path.absolute().as_uri()):
            yield quad.subject, lines.number


def locate(findings: Sequence[Violation], files: Sequence[str]) -> tuple[Violation, ...]:
    """The findings, each with the file and the line of the first statement about its record, where there is one."""
    only = files[0] if len(files) == 1 else None
    wanted: dict[str | None, set[str]] = {}
    for found in findings:
        if not found.focus.startswith("_:"):
            wanted.setdefault(found.file or only, set()).add(found.focus)
    places: dict[tuple[str | None, str], tuple[str, int | None]] = {}
    for file in files:
        key, path = file if file in wanted else None, Path(file)
        # A pipe cannot be read twice, and a file may have changed. The finding stands without a line.
        with suppress(OSError, SyntaxError, BadInput):
            if not (left := wanted.get(key)) or not path.is_file() or (key and not _has_lines(path)):
                continue
            for subject, line in _subjects(path):
                if subject.value in left:
                    places[key, subject.value] = file, line
                    left.remove(subject.value)
                    if not left:
                        break
    placed = ((found, *places.get((found.file or only, found.focus), (found.file or only, None))) for found in findings)
    return tuple(replace(found, file=file, line=line) for found, file, line in placed)
