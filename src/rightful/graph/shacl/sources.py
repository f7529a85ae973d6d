"""Turning what is given to be validated into files. A stream or a graph gets a temporary one, which no error names."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph import files as rdf_files
from rightful.graph import screening

_FORMATS_TO_TRY = ("turtle", "trig", "nquads", "jsonld", "rdfxml")
_STATEMENTS_TO_TRY = 1000


class Sources:
    """The inputs of one validation.

    Attributes:
        names: What to call each temporary file, such as "the graph".
        prefixes: The prefixes that each rdflib graph had bound, which its temporary file does not keep.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: dict[Path, str] = {}
        self.prefixes: dict[Path, dict[str, str]] = {}

    def path(self, source: Any) -> Path:
        """Return the path of a file, or write an rdflib graph or a binary stream to a temporary one."""
        if isinstance(source, str | os.PathLike):
            return Path(source)
        if hasattr(source, "serialize"):
            return self._save_graph(source)
        if hasattr(source, "read"):
            # TriG also reads Turtle and N-Triples.
            path = self._new_path("trig", name="the input")
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            return path
        kind = type(source).__name__
        raise BadInput("bad-data", f"Give a file's name, a binary stream or an rdflib graph, not a {kind}.")

    def rereadable(self, path: Path) -> Path:
        """Return the path of a regular file as it is, and save what a pipe holds in a temporary one."""
        if rdf_files.is_regular(path):
            return path
        return self.saved(rdf_files.read(path), name=str(path))

    def saved(self, quads: Iterable[ox.Quad], name: str) -> Path:
        """Write statements to a temporary file, as one graph."""
        path = self._new_path("nt", name=name)
        ox.serialize((quad.triple for quad in quads), path, ox.RdfFormat.N_TRIPLES)
        return path

    def paths(self, sources: Any) -> list[Path]:
        """Return the path of each of several sources, or of just one, or of none."""
        if sources is None:
            return []
        if isinstance(sources, Sequence) and not isinstance(sources, str):
            return [self.path(source) for source in sources]
        return [self.path(sources)]

    def _save_graph(self, graph: Any) -> Path:
        # Not as Turtle, in which rdflib would round numbers.
        if hasattr(graph, "quads"):
            path = self._new_path("nq", name="the graph")
            graph.serialize(path, format="nquads", encoding="utf-8")
        else:
            path = self._new_path("nt", name="the graph")
            graph.serialize(path, format="nt", encoding="utf-8")
        self.prefixes[path] = {prefix: str(namespace) for prefix, namespace in graph.namespaces()}
        return path

    def _new_path(self, extension: str, *, name: str) -> Path:
        path = self._folder / f"{len(self.names)}.{extension}"
        self.names[path] = name
        return path


@contextmanager
def sources() -> Iterator[Sources]:
    """Keep temporary files for the length of a block, and reword any BadInput that it raises for the user."""
    with TemporaryDirectory() as folder:
        given = Sources(Path(folder))
        try:
            yield given
        except BadInput as error:
            raise _reworded(error, given.names) from error


@contextmanager
def hints_on_saving() -> Iterator[None]:
    """Add to the error of a file that does not parse what is wrong with its encoding or its extension."""
    try:
        yield
    except BadInput as error:
        raise _reworded(error, names={}) from error


def _reworded(error: BadInput, names: dict[Path, str]) -> BadInput:
    """Add a hint on how the file was saved, and put each temporary file's name in place of its path."""
    message = error.message
    fields = dict(error.fields)
    file = Path(str(fields.get("file", "")))
    if error.code == "bad-rdf" and file.is_file():
        message = f"{message}\n{_hint_on_saving(file)}".strip()
    if file in names:
        del fields["file"]
    for path, name in names.items():
        message = message.replace(str(path), name)
    return BadInput(error.code, message, **fields)


def _hint_on_saving(path: Path) -> str:
    """Say why a file did not parse, if the cause is its encoding or its extension. Otherwise return no text."""
    with suppress(OSError), path.open("rb") as stream:
        if b"\0" in stream.read(4) and path.suffix.lower() != ".gz":
            return "It seems to be in UTF-16. If so, save it as UTF-8."
        actual = _format_that_reads(stream, base=path.absolute().as_uri())
        if actual is not None and actual != rdf_files.format_of(path):
            return f"It reads as {actual.name}. Give it in a file whose name ends in .{actual.file_extension}."
    return ""


def _format_that_reads(stream: io.BufferedReader, base: str) -> ox.RdfFormat | None:
    """Find the first format in which the start of a file parses."""
    for name in _FORMATS_TO_TRY:
        rdf_format = rdf_files.FORMATS[name]
        stream.seek(0)
        rdf_files.skip_byte_order_mark(stream)
        with suppress(SyntaxError, MemoryError, screening.Refusal):
            if list(islice(screening.statements(stream, rdf_format, base), _STATEMENTS_TO_TRY)):
                return rdf_format
    return None
