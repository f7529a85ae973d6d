"""What is given to be validated, as files. Streams and graphs are put in temporary ones, which no message names."""

import codecs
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
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import read_shapes

_SAMPLE = 1000


class Sources:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: dict[Path, str] = {}

    def _temporary(self, extension: str, name: str) -> Path:
        path = self._folder / f"{len(self.names)}.{extension}"
        self.names[path] = name
        return path

    def path(self, source: Any) -> Path:
        if isinstance(source, str | os.PathLike):
            return Path(source)
        if hasattr(source, "serialize"):  # rdflib's Turtle would round numbers.
            extension, form = ("nq", "nquads") if hasattr(source, "quads") else ("nt", "nt")
            path = self._temporary(extension, "the graph")
            source.serialize(path, format=form, encoding="utf-8")
        elif hasattr(source, "read"):
            path = self._temporary("trig", "the input")  # TriG also reads Turtle and N-Triples.
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        else:
            kind = type(source).__name__
            raise BadInput("bad-data", f"Give a file's name, a binary stream or an rdflib graph, not a {kind}.")
        return path

    def saved(self, quads: Iterable[ox.Quad], name: str) -> Path:
        path = self._temporary("nt", name)
        ox.serialize((quad.triple for quad in quads), path, ox.RdfFormat.N_TRIPLES)
        return path

    def shapes(self, sources: Sequence[Any]) -> Statements:
        """Several graphs of shapes as one."""
        paths = list(dict.fromkeys(map(self.path, sources)))
        parts = [read_shapes(path) for path in paths]
        if len(parts) == 1:
            return parts[0]
        # Shapes that are sound apart may refer to each other in a circle.
        whole = self._temporary("nt", " and ".join(self.names.get(path, str(path)) for path in paths))
        whole.write_text(Statements(dict.fromkeys(each for part in parts for each in part)).ntriples(), "utf-8")
        return read_shapes(whole)


def _cause(path: Path) -> str:
    """Why a file may not have parsed, if that is how it was saved and not what it says."""
    with suppress(OSError), path.open("rb") as stream:
        if stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "It is in UTF-16. Save it as UTF-8."
        for form in (rdf_files.FORMATS[name] for name in ("turtle", "trig", "nquads", "jsonld", "rdfxml")):
            stream.seek(0)
            stream.seek(3 * (stream.read(3) == codecs.BOM_UTF8))
            with suppress(SyntaxError, MemoryError, screening.Refusal):
                if list(islice(screening.statements(stream, form, path.absolute().as_uri()), _SAMPLE)):
                    if form == rdf_files.format_of(path):
                        break
                    return f"It reads as {form.name}. Give it in a file whose name ends in .{form.file_extension}."
    return ""


@contextmanager
def sources() -> Iterator[Sources]:
    with TemporaryDirectory() as folder:
        given = Sources(Path(folder))
        try:
            yield given
        except BadInput as error:
            message, fields = error.message, dict(error.fields)
            file = Path(str(fields.get("file", "")))
            if error.code == "bad-rdf" and file.is_file():
                message = f"{message}\n{_cause(file)}".strip()
            if file in given.names:
                del fields["file"]
            for path, name in given.names.items():
                message = message.replace(str(path), name)
            raise BadInput(error.code, message, **fields) from error
