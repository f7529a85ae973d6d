"""Loading rows that have no time of their own, such as a price list. They become a load like any other.

Each row is a blank node, with one property for each cell that has a value. A cell of a CSV file stays text, since
only the field that takes it knows its type.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyoxigraph as ox

from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.redaction import redacted
from rightful.core.rows import Row

_NAMESPACE = "urn:x-rows:{prefix}:"
_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_NOT_IN_A_NAME = re.compile(r"[^\w-]+")


class RowsAsGraph(NamedTuple):
    """Files of N-Triples, each named as the file of rows that it was made from, and the prefix of their columns."""

    files: list[Path]
    prefixes: dict[str, str]


@contextmanager
def as_graph(files: Sequence[File], *, prefix: str, prefixes: Mapping[str, str]) -> Iterator[RowsAsGraph]:
    """Write files of rows as temporary files of triples. The columns' namespace is that of `prefix`, if it has one.

    Raises:
        BadInput: A file has no rows, or one that cannot be read. Half a price list must not come into force.
    """
    if not _PREFIX.fullmatch(prefix):
        raise BadInput("bad-prefix", f"{prefix!r} cannot be a prefix: start with a letter, as in --rows price.")
    namespace = prefixes.get(prefix, _NAMESPACE.format(prefix=prefix))
    with TemporaryDirectory() as folder:
        written = []
        for number, file in enumerate(files):
            path = Path(folder, str(number), Path(Path(file).name.removesuffix(".gz")).stem + ".nt")
            path.parent.mkdir()
            ox.serialize(_triples_in(file, namespace, label=f"f{number}"), path, ox.RdfFormat.N_TRIPLES)
            if not path.stat().st_size:
                raise BadInput("no-rows", f"{file} has no rows. Its export may have failed.", file=str(file))
            written.append(path)
        yield RowsAsGraph(written, prefixes={**prefixes, prefix: namespace})


def _triples_in(file: File, namespace: str, *, label: str) -> Iterator[ox.Triple]:
    rows = (row for row in read_rows(Path(file), columns=()) if row is not None)
    for number, row in enumerate(rows):
        try:
            yield from _triples_of(row, ox.BlankNode(f"{label}r{number}"), namespace)
        except ValueError as error:
            message = f"Nothing was loaded. {row.source} line {row.line}: {error}"
            raise BadInput("bad-row", message, file=str(file), line=row.line) from None


def _triples_of(row: Row, node: ox.BlankNode, namespace: str) -> Iterator[ox.Triple]:
    if row.problem:
        raise ValueError(row.problem)
    column_by_name: dict[str, str] = {}
    for column, cell in redacted(row.values).items():
        name = _NOT_IN_A_NAME.sub("_", column).strip("_")
        if column_by_name.setdefault(name, column) != column:
            raise ValueError(f"The columns {column_by_name[name]!r} and {column!r} have one name. Rename one.")
        value = cell.strip() if isinstance(cell, str) else cell
        if value is None or value == "":
            continue
        if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
            raise ValueError(f"{column} is not a text, a finite number, true or false. Load such data as RDF.")
        yield ox.Triple(node, ox.NamedNode(namespace + name), ox.Literal(value))
