"""Reading users' files as sorted lines, before anything is written. All their graphs become one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from hashlib import sha256
from itertools import islice
from pathlib import Path

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME
from rightful.core.modules import MODULES
from rightful.core.progress import Progress
from rightful.core.vocabulary import BASE, PREFIXES, RDF
from rightful.graph import files
from rightful.ledger.loads.lines import by_object, read_by_subject
from rightful.ledger.loads.sorting import Sorter, temporary_lines

MAX_PROPERTIES = 50_000
_BATCH = 10_000
_RECORD = f"<{SCHEME}"
_TYPE = f"<{RDF}type>"
_OUR_TERMS = tuple(f"<{PREFIXES[module.prefix]}" for module in MODULES)
_ENTITY = f"<{PREFIXES['alg']}Entity>"
# The start of a line by subject. It captures the property, and the first character of the object.
_PROPERTY = re.compile(r"\n[^ ]++ ([^ ]++) (.)")
_TERM = re.compile(r'"(?:[^"\\]++|\\.)*+"|<(?![<(])[^>]*+>|(?P<blank>_:\S++)')


class SortedGraph:
    """The triples of some files, in temporary files of their own.

    Attributes:
        prefixes: The namespace of each prefix that the files declare. If they disagree on one, it is left out.
        properties: The properties that are used, spelt as in N-Triples.
        with_iris: Those of which some value is an IRI.
        with_literals: Those of which some value is a literal.
        triples: How many distinct triples there are.
        digest: The SHA-256 of the lines by subject.
    """

    def __init__(self, paths: Sequence[Path], *, name: str, temporary: ExitStack, progress: Progress | None) -> None:
        self.prefixes: dict[str, str] = {}
        self.properties: set[str] = set()
        self.with_iris: set[str] = set()
        self.with_literals: set[str] = set()
        self.triples = 0
        self._by_subject = temporary_lines(temporary)
        self._by_object = Sorter(temporary)
        self._blank_nodes: dict[str, str] = {}
        # The same files give the same labels, and no two names share one.
        self._label = f"_:n{sha256(name.encode()).hexdigest()[:16]}x"

        sorter = Sorter(temporary)
        for lines in self._batches(paths, progress):
            sorter.add(lines)
        self._blank_nodes.clear()
        self.digest = self._keep(sorter.in_order())

    def by_subject(self) -> Iterator[str]:
        """Yield the lines by subject, in order."""
        self._by_subject.seek(0)
        return iter(self._by_subject)

    def ntriples(self) -> Iterator[str]:
        """Yield the triples as N-Triples, some thousands at a time."""
        lines = self.by_subject()
        while text := "".join(islice(lines, _BATCH)):
            yield text.replace("\n", " .\n")

    def by_object(self) -> Iterator[str]:
        """Yield the lines by object, in order. This can be done once."""
        return self._by_object.in_order()

    def _batches(self, paths: Sequence[Path], progress: Progress | None) -> Iterator[list[str]]:
        declared: set[tuple[str, str]] = set()
        count = 0
        for path in paths:
            prefixes: dict[str, str] = {}
            quads = files.read(path, prefixes)
            count_before = count
            while batch := list(islice(quads, _BATCH)):
                yield self._lines_of(batch, path)
                count += len(batch)
                if progress:
                    progress(count, None)
            if count == count_before and not prefixes:
                raise _empty(path)
            declared.update(prefixes.items())
        names = [prefix for prefix, _ in declared]
        self.prefixes = {prefix: namespace for prefix, namespace in sorted(declared) if names.count(prefix) == 1}

    def _lines_of(self, quads: list[ox.Quad], path: Path) -> list[str]:
        lines = [f"{quad.triple}\n" for quad in quads]
        # Few files have either, and one search of the whole batch is far quicker than one of each line.
        text = "".join(lines)
        if BASE in text or SCHEME in text:
            for line in lines:
                _refuse_forgery(line, path)
        if "_:" in text:
            return [_TERM.sub(self._relabel, line) if "_:" in line else line for line in lines]
        return lines

    def _relabel(self, term: re.Match[str]) -> str:
        if not term["blank"]:
            return term[0]
        return self._blank_nodes.setdefault(term[0], f"{self._label}{len(self._blank_nodes)}")

    def _keep(self, in_order: Iterator[str]) -> str:
        """Keep the sorted lines, start to sort them by object, and return their digest."""
        digest = sha256()
        while lines := list(islice(in_order, _BATCH)):
            text = "".join(lines)
            digest.update(text.encode())
            self._by_subject.write(text)
            self._by_object.add([by_object(line) for line in lines])
            self.triples += len(lines)
            self._note_properties(text)
        return digest.hexdigest()

    def _note_properties(self, lines: str) -> None:
        for predicate, start_of_object in set(_PROPERTY.findall(f"\n{lines}")):
            self.properties.add(predicate)
            if start_of_object == "<":
                self.with_iris.add(predicate)
            elif start_of_object == '"':
                self.with_literals.add(predicate)
        if len(self.properties) > MAX_PROPERTIES:
            raise BadInput("too-large", f"A load may use at most {MAX_PROPERTIES:,} different properties.")


def _empty(path: Path) -> BadInput:
    """Make the error for what a failed export leaves. Loaded, it would wipe out the last version."""
    message = (
        f"{path} holds no triples. Its export may have failed, or it is JSON with no @context. "
        "To load an empty graph on purpose, give a Turtle file that has just an @prefix line."
    )
    return BadInput("no-triples", message, file=str(path))


def _refuse_forgery(line: str, path: Path) -> None:
    """Refuse a triple that a query would take for part of the store's own record."""
    subject, predicate, term = read_by_subject(line[:-1])
    is_of_our_class = predicate == _TYPE and term.startswith(_OUR_TERMS) and term != _ENTITY
    links_as_we_do = predicate.startswith(_OUR_TERMS) and term.startswith(_RECORD)
    if subject.startswith(_RECORD) or is_of_our_class or links_as_we_do:
        message = (
            f"{path} describes one of Rightful's own records, which only a command may make: {line[:-1][:300]}. "
            "Point to a record by a property of your own, or join the file to one query by `query --with`."
        )
        raise BadInput("forged-record", message, file=str(path))
