"""The service that loads users' files, and lists what has been loaded."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pyoxigraph as ox

from rightful.core.defaults import TIMEOUT
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.graph.shacl.sources import hints_on_saving
from rightful.graph.shacl.worker import check_timeout
from rightful.ledger import records
from rightful.ledger.command import received_at
from rightful.ledger.loads import commands
from rightful.ledger.loads.commands import GRAPHS, LOAD, PART, SHAPES, LoadContent, PartContent
from rightful.ledger.loads.knowledge import LoadedGraph
from rightful.ledger.loads.reading import SortedGraph
from rightful.ledger.loads.trees import write_tree
from rightful.ledger.reasons import checked_name, checked_reason
from rightful.ledger.session import Session, user
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.ledger.writer import Receipt

if TYPE_CHECKING:
    from rightful.ledger.loads.admission import Admission

_JUDGEMENTS = 8
_PREFIX = re.compile(r"([^\W\d_]([\w.-]*[\w-])?)?")


@dataclass(frozen=True)
class LoadSummary:
    """One version of a graph, or of some shapes.

    Attributes:
        id: The IRI of its record, for `why`, `impact` and `retract`.
        name: The name under which a later load replaces it.
        version: Its version.
        state: `in-force`, `replaced` or `retracted`.
        shapes: Whether it holds shapes, and not data.
        triples: How many triples it has.
        sources: Where it came from.
        prefixes: The namespace of each of its prefixes.
        by: Who loaded it.
        time: When it was loaded.
        replaces: The id of the version before it, if there is one.
        is_new: Whether the call that returned it wrote it. It did not if the same was in force already.
    """

    id: str
    name: str
    version: str
    state: Literal["in-force", "replaced", "retracted"]
    shapes: bool
    triples: int
    sources: list[str]
    prefixes: dict[str, str]
    by: str
    time: datetime
    replaces: str | None
    is_new: bool = False


def load(
    session: Session,
    files: Iterable[File],
    *,
    shapes: bool = False,
    name: str | None = None,
    version: str | None = None,
    source: str | None = None,
    prefixes: Mapping[str, str] | None = None,
    by: str | None = None,
    timeout: float = TIMEOUT,
    progress: Progress | None = None,
) -> LoadSummary:
    """Write some files as one load. `Ledger.load` describes the arguments."""
    # Every command imports this file, and few need the checks.
    from rightful.ledger.loads.admission import Admission

    paths = [Path(file) for file in files]
    name = _checked_label("name", _only_name(paths) if name is None else name)
    if version is not None:
        version = _checked_label("version", version)
    sources = [checked_reason(source)] if source else [checked_reason(path.name) for path in paths]
    loader = checked_name("name of whoever loads it", user(by))
    given_prefixes = _checked_prefixes(prefixes or {})
    check_timeout(timeout)
    try:
        with ExitStack() as temporary:
            with hints_on_saving():
                graph = SortedGraph(paths, name=name, temporary=temporary, progress=progress)
            graph.prefixes |= given_prefixes
            admission = Admission(graph, name=name, shapes=shapes, timeout=timeout)
            storing = _Storing(session, graph, name=name, admission=admission, progress=progress)
            return storing.store(version=version, sources=sources, by=loader, shapes=shapes)
    except OSError as error:
        message = f"Nothing was loaded, since the triples could not be sorted in the temporary folder: {error}."
        raise StorageFailure("unwritable", message) from error


def _only_name(paths: list[Path]) -> str:
    """Name a load after its file. Among several files, no one name would still fit once the list changed."""
    if len(paths) != 1:
        raise BadInput("no-name", "Give one file, or several and a name for them together, as in --name suppliers.")
    return Path(paths[0].name.removesuffix(".gz")).stem


def _checked_label(what: str, label: str) -> str:
    if "@" in checked_name(what, label) or label != label.strip():
        raise BadInput(
            "bad-name", f"A load's {what} may not hold @, or have spaces around it. Give another with --{what}."
        )
    return label


def _checked_prefixes(prefixes: Mapping[str, str]) -> dict[str, str]:
    for prefix, namespace in prefixes.items():
        try:
            if not _PREFIX.fullmatch(prefix):
                raise ValueError("a prefix starts with a letter, and has no colon")
            ox.NamedNode(namespace)
        except (TypeError, ValueError) as error:
            message = f"{prefix!r} cannot stand for {namespace!r}: {error}. Write one as ex=https://example.org/ns#"
            raise BadInput("bad-prefix", message) from None
    return dict(prefixes)


class _Storing:
    """Writes one graph's parts, and then its load."""

    def __init__(
        self, session: Session, graph: SortedGraph, *, name: str, admission: "Admission", progress: Progress | None
    ) -> None:
        self._admission = admission
        self._session = session
        self._writer = session.writer(create=True)
        self._graph = graph
        self._name = name
        self._subject = commands.subject_of(name)
        self._progress = progress
        self._first_part: Iri | None = None
        self._lines_written = 0

    def store(self, *, version: str | None, sources: list[str], by: str, shapes: bool) -> LoadSummary:
        """Write the graph and put it in force, unless the same is in force already."""
        graph = self._graph
        with self._writer.journal.reading():
            view = self._writer.view()
            if commands.is_repeat(
                view, self._name, version=version, shapes=shapes, digest=graph.digest, prefixes=graph.prefixes
            ):
                return self._latest(view)
            self._admission.judge(view)

        by_subject = write_tree(graph.by_subject(), self._write_parts)
        by_object = write_tree(graph.by_object(), self._write_parts)
        assert self._first_part
        content = LoadContent(
            version=version,
            sources=sources,
            by=by,
            shapes=shapes,
            triples=graph.triples,
            digest=graph.digest,
            prefixes=graph.prefixes,
            properties=sorted(graph.properties),
            with_iris=sorted(graph.with_iris),
            with_literals=sorted(graph.with_literals),
            first_part=self._first_part,
            by_subject=by_subject,
            by_object=by_object,
        )
        receipt = self._put_in_force(content)
        with self._writer.journal.reading():
            view = self._writer.view()
            if not receipt.records:
                return self._latest(view)
            return summary_of(view, Iri(receipt.records[0].iri), is_new=True)

    def _put_in_force(self, content: LoadContent) -> Receipt:
        """Commit the load. If what it was judged with has changed meanwhile, judge it again first."""
        for _ in range(_JUDGEMENTS):
            command = LOAD.command(self._subject, content, receipt=self._receipt())
            if receipt := self._writer.submit_if(command, self._admission.still_holds):
                return receipt
            with self._writer.journal.reading():
                self._admission.judge(self._writer.view())
        raise StorageFailure("busy", f"Other loads kept changing while {self._name} was judged. Load it again.")

    def _latest(self, view: View) -> LoadSummary:
        iri = commands.latest_of(view, self._subject)
        assert iri, "only a name that has a load can be repeated"
        return summary_of(view, iri)

    def _receipt(self) -> Mapping[str, str]:
        return received_at(self._session.now())

    def _write_parts(self, parts: list[PartContent]) -> list[Iri]:
        receipt = self._receipt()
        receipts = self._writer.submit([PART.command(self._subject, part, receipt=receipt) for part in parts])
        written = [receipt.records[0].iri for receipt in receipts]
        self._first_part = self._first_part or written[0]
        if self._progress:
            self._lines_written += sum(part.get("lines", "").count("\n") for part in parts)
            # Each triple is written once in each of the two trees.
            self._progress(self._lines_written // 2, self._graph.triples)
        return written


def summary_of(view: View, iri: Iri[records.Load], *, is_new: bool = False) -> LoadSummary:
    """Put a load into plain values."""
    graph = LoadedGraph(view, iri)
    record = graph.record
    state: Literal["in-force", "replaced", "retracted"] = "replaced"
    if withdrawal_of(view, iri):
        state = "retracted"
    elif commands.latest_of(view, commands.subject_of(record.name)) == iri:
        state = "in-force"
    return LoadSummary(
        id=iri,
        name=record.name,
        version=record.version,
        state=state,
        shapes=record.holds_shapes,
        triples=record.triples,
        sources=list(record.source),
        prefixes=dict(graph.prefixes),
        by=record.by,
        time=record.generated_at_time,
        replaces=record.replaces,
        is_new=is_new,
    )


def loads(session: Session) -> list[LoadSummary]:
    """List every version of every name, by name and then oldest first."""
    with session.journal().reading():
        view = session.view()
        summaries: list[LoadSummary] = []
        for subject in sorted(commands.listed_subjects(view, GRAPHS) + commands.listed_subjects(view, SHAPES)):
            versions = []
            iri = commands.latest_of(view, subject)
            while iri:
                versions.append(summary_of(view, iri))
                iri = view.record(iri).replaces
            summaries += reversed(versions)
        return summaries
