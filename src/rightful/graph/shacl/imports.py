"""Following `owl:imports` among local files. Nothing is fetched, and an import that is not found is an error.

A stream or an rdflib graph may come from anybody, so it cannot make a file be read by naming it.
"""

import os
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from rightful.core.errors import BadInput
from rightful.core.vocabulary import BASE, OWL, SH
from rightful.graph import files
from rightful.graph.shacl import well_known
from rightful.graph.shacl.file_prefixes import with_file_prefixes
from rightful.graph.shacl.shapes import TYPE, Statements, Term, is_iri
from rightful.graph.shacl.sources import Sources
from rightful.graph.shacl.well_known import ontology_key

IMPORTS = OWL + "imports"
HEADER_PROPERTIES = (TYPE, IMPORTS, OWL + "versionIRI")
"""All that `unread_imports` needs of a file."""
CATALOG_FILE = "catalog-v001.xml"
_CATALOG_ENTRY = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}uri"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Imports:
    """Reads files with all that they import, each file once.

    Args:
        mapping: The file of each ontology's IRI, or None for one that is to be left out.
        given: The shapes and ontologies that the user gave. Any of them may declare what another imports.
        data: The files of data, which may do so too. They can be large, so they are searched last.
        sources: What is known of the temporary files that stand for streams and graphs.
    """

    def __init__(
        self,
        mapping: Mapping[str, Path | None],
        *,
        given: Sequence[Path],
        data: Sequence[Path],
        sources: Sources,
    ) -> None:
        self._mapping = {ontology_key(iri): path for iri, path in mapping.items()}
        self._given = given
        self._data = data
        self._names = sources.names
        self._prefixes = {os.path.realpath(path): dict(bound) for path, bound in sources.prefixes.items()}
        self._graphs: dict[str, Statements] = {}
        self._catalogs: dict[Path, dict[str, str]] = {}

    def read(self, roots: Sequence[Path]) -> Statements:
        """Read some files as one graph, with whatever they import at any depth.

        Raises:
            BadInput: A file cannot be read, or an import is nowhere to be found.
        """
        paths = _distinct(roots)
        unlocated: list[tuple[Path, str]] = []
        published: list[str] = []
        position = 0
        while position < len(paths) or unlocated:
            if position < len(paths):
                importer = paths[position]
                position += 1
                for iri in self._imported_by(importer):
                    if found := self._locate(iri, importer, roots):
                        paths = _distinct([*paths, found])
                    else:
                        unlocated.append((importer, iri))
                continue
            # Only now is it known that no file which has yet to be read declares this.
            importer, iri = unlocated.pop(0)
            if self._declaring(iri, among=paths):
                continue
            if well_known.is_published(iri):
                published.append(iri)
            else:
                paths = _distinct([*paths, self._last_resort(iri, importer)])
        return self._merged(paths, published)

    def _merged(self, paths: Sequence[Path], published: Sequence[str]) -> Statements:
        for path in paths:
            # Alone, it would target nothing and so fail. Beside others, it would go unnoticed.
            if len(paths) > 1 and not any(self._graph(path)):
                raise BadInput("bad-import", f"{path} holds no triples. Restore it, or leave it out.")
        graph = Statements(dict.fromkeys(chain.from_iterable(self._graph(path) for path in paths)))
        parts = [(self._graph(path), self._prefixes[os.path.realpath(path)]) for path in paths]
        return with_file_prefixes(well_known.with_published(graph, published), parts)

    def _graph(self, path: Path) -> Statements:
        resolved = os.path.realpath(path)
        if resolved not in self._graphs:
            prefixes = self._prefixes.setdefault(resolved, {})
            self._graphs[resolved] = Statements.of(files.read(path, prefixes))
        return self._graphs[resolved]

    def _imported_by(self, path: Path) -> list[str]:
        """List the IRIs that a file imports, except those that the user asked to leave out."""
        graph = self._graph(path)
        iris = []
        for importer, imported in graph.pairs(IMPORTS):
            if not is_iri(imported):
                message = f"{path} imports {imported}, which is not an IRI. Write it in angle brackets."
                raise BadInput("bad-import", message)
            key = self._mapping_key(imported.value, path)
            is_left_out = key in self._mapping and self._mapping[key] is None
            if not is_left_out and not _only_borrows_prefixes(graph, importer, imported):
                iris.append(imported.value)
        return iris

    def _mapping_key(self, iri: str, importer: Path) -> str:
        """Return the key under which the mapping would have an import. A relative one may be named as it is written."""
        relative = ontology_key(_as_written(iri, importer))
        return relative if relative in self._mapping else ontology_key(iri)

    def _locate(self, iri: str, importer: Path, roots: Sequence[Path]) -> Path | None:
        """Find the file of an import by the mapping, the given files, a catalog or the IRI itself."""
        if found := self._mapping.get(self._mapping_key(iri, importer)) or self._declaring(iri, among=self._given):
            return found
        if importer in self._names:
            return None
        address = iri
        for neighbour in (importer, *roots):
            if neighbour not in self._names and (listed := self._catalog_beside(neighbour).get(ontology_key(iri))):
                address = listed
                break
        path = _local_path(address)
        if path is not None and not files.is_regular(path):
            raise BadInput("bad-import", f"{importer} imports {path}, which is not a file. {_fix(iri)}")
        return path

    def _last_resort(self, iri: str, importer: Path) -> Path:
        """Find an import among our own ontologies, the mapped files and the data, or else raise BadInput."""
        mapped = [path for path in self._mapping.values() if path]
        # A pipe cannot be read twice.
        data = [path for path in self._data if files.is_regular(path)]
        if found := self._declaring(iri, among=[*mapped, *well_known.our_files(), *data]):
            return found
        if importer in self._names and iri.startswith("file:"):
            cause = "imports a file, and a stream or a graph may not have one read"
            iri = _as_written(iri, importer)
        else:
            cause = f"imports <{iri}>, which no given file declares, and nothing is ever fetched"
        raise BadInput("bad-import", f"{importer} {cause}. {_fix(iri)}", iri=iri)

    def _declaring(self, iri: str, *, among: Sequence[Path]) -> Path | None:
        key = ontology_key(iri)
        return next((path for path in among if key in _declared_by(self._graph(path))), None)

    def _catalog_beside(self, file: Path) -> dict[str, str]:
        path = file.absolute().with_name(CATALOG_FILE)
        if path not in self._catalogs:
            self._catalogs[path] = _read_catalog(path)
        return self._catalogs[path]


def unread_imports(graph_by_path: Mapping[Path, Statements]) -> list[str]:
    """List the ontologies that some files import and do not hold, other than ours and the built-in ones."""
    read: set[str] = set()
    imported: set[str] = set()
    for path, graph in graph_by_path.items():
        read |= {ontology_key(path.absolute().as_uri()), *_declared_by(graph)}
        imported |= {value.value for _, value in graph.pairs(IMPORTS) if is_iri(value)}
    unread = [iri for iri in imported if ontology_key(iri) not in read]
    return sorted(iri for iri in unread if not iri.startswith(BASE) and not well_known.is_published(iri))


def _as_written(iri: str, importer: Path) -> str:
    return iri.removeprefix(f"{importer.absolute().parent.as_uri()}/")


def _fix(iri: str) -> str:
    return f"Name its file with --imports '{iri}=FILE', or leave it out with --imports '{iri}='."


def _distinct(paths: Sequence[Path]) -> list[Path]:
    """Keep the first name of each file."""
    first_names: dict[str, Path] = {}
    for path in paths:
        first_names.setdefault(os.path.realpath(path), path)
    return list(first_names.values())


def _declared_by(graph: Statements) -> set[str]:
    """Return the keys of the ontologies that a graph holds, and of their versions."""
    imported = {value for _, value in graph.pairs(IMPORTS)}
    ontologies = {subject for subject, kind in graph.pairs(TYPE) if is_iri(kind) and kind.value == OWL + "Ontology"}
    # Some editors give the type of what a file imports. That does not put its content in the file.
    for ontology in ontologies & imported:
        if all(predicate in (TYPE, SH + "declare") for subject, predicate, _ in graph if subject == ontology):
            ontologies.remove(ontology)
    versions = {version for _, version in graph.pairs(OWL + "versionIRI")}
    return {ontology_key(term.value) for term in ontologies | versions if is_iri(term)}


def _only_borrows_prefixes(graph: Statements, importer: Term, imported: Term) -> bool:
    """Recognise the way in which SHACL lets one set of a query's prefixes include another of the same graph."""
    return bool(graph.values(imported, SH + "declare")) and not graph.values(importer, TYPE)


def _local_path(address: str) -> Path | None:
    """Return the path of a `file:` IRI. One that names a host is not local, since Windows would connect to it."""
    if not address.startswith("file:"):
        return None
    from urllib.request import url2pathname  # This is slow to import.

    parts = urlsplit(address)
    path = url2pathname(parts.path)
    if parts.netloc not in ("", "localhost") or path.replace("\\", "/").startswith("//") or "\0" in path:
        return None
    return Path(path)


def _read_catalog(path: Path) -> dict[str, str]:
    """Read the address of each ontology from an XML catalog, as Protégé writes it. A missing one lists none."""
    if not files.is_regular(path):
        return {}
    from xml.etree import ElementTree

    addresses: dict[str, str] = {}
    try:
        elements = [(ElementTree.parse(path).getroot(), path.as_uri())]
        for element, outer_base in elements:  # The list grows as it is read.
            base = urljoin(outer_base, element.get(_XML_BASE, ""))
            elements += [(child, base) for child in element]
            if element.tag in (_CATALOG_ENTRY, "uri"):
                addresses.setdefault(ontology_key(element.get("name", "")), urljoin(base, element.get("uri", "")))
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise BadInput("bad-import", f"Cannot read the catalog {path}: {error}.") from None
    return addresses
