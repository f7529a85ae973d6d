"""The index in a SPARQL server: a named graph of the journal's triples, and marks in a graph that no query is given.

A mark says how much of the journal a graph holds. Nothing here needs a lock or an atomic update, because each mark
stays true: `reach` is written before a load, `done` after it, and a graph in use is never emptied. To start again is
to start a graph of a later generation, to which other hosts turn at their next step. Marks outlive their graph, so no
graph is forgotten.

The part of a graph that can change is the exception. `remote_editor.py` lets hosts take turns at that.
"""

import json
import random
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

import pyoxigraph as ox

from rightful.core.errors import StorageFailure
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import batches, bodies, parsing
from rightful.ledger.derived import Derivation
from rightful.ledger.index.embedded import landmarks
from rightful.ledger.index.holdings import UNREADABLE, Holdings
from rightful.ledger.index.release import release_digest
from rightful.ledger.index.remote_editor import (
    NAMESPACE,
    PATIENCE,
    TRIPLES_PER_UPDATE,
    RemoteEditor,
    notes_graph,
    storable,
)
from rightful.ledger.index.sparql_client import SparqlClient
from rightful.ledger.index.upkeep import is_up_to_date, keep_up
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.view import View

_BATCH_CHARACTERS = 200_000
"""How much Turtle is loaded between two marks."""
_MAX_SETBACKS = 8
"""How many steps in a row may get no further before the server is given up."""

_DONE = f"{NAMESPACE}done"
"""The kind of mark which says that the graph holds all of a cut."""
_REACH = f"{NAMESPACE}reach"
"""The kind of mark which says that the graph may hold any part of a cut."""
_BEGUN = f"{NAMESPACE}begun-"
"""The start of the kind of mark which says by which release the graph was begun, and after how many erasures."""


class Mark(NamedTuple):
    """One statement about a graph of the index."""

    graph: str
    kind: str
    cut_json: str

    def cut(self) -> Cut:
        """Read the cut. Anybody may have written the mark, so this can raise."""
        return Cut.of(json.loads(self.cut_json))

    def triple(self) -> str:
        """Write the mark in N-Triples."""
        return f"{ox.NamedNode(self.graph)} {ox.NamedNode(self.kind)} {ox.Literal(self.cut_json)} ."


class Reached(NamedTuple):
    """A graph to query, how many entries it lacks, and what its changing part holds."""

    graph: str
    behind: int
    holdings: Holdings


class _Headway:
    """Follows one catching up, in which other hosts may help, or may start again."""

    def __init__(self, progress: Progress) -> None:
        self.setbacks = 0
        self._progress = progress
        self._most_lacking = 0
        self._most_loaded = -1
        self._graph = ""
        self._restarts = 0

    def note(self, graph: str, lacking: int) -> None:
        """Report how many entries a graph now lacks, and count a setback unless that is further than it has been."""
        if graph != self._graph and self._restarts < _MAX_SETBACKS:
            self._graph = graph
            self._restarts += 1
            self._most_loaded = -1
        self._most_lacking = max(self._most_lacking, lacking)
        loaded = self._most_lacking - lacking
        if self._most_lacking:
            self._progress(loaded, self._most_lacking)
        if loaded > self._most_loaded:
            self._most_loaded = loaded
            self.setbacks = 0
        else:
            self.setbacks += 1


class RemoteIndex:
    """The graphs that one store has in a SPARQL server. Any number of hosts may keep them up at once."""

    def __init__(self, client: SparqlClient, journal: Journal) -> None:
        self._client = client
        self._journal = journal
        self._prefix = f"{NAMESPACE}{journal.identity}:"
        self._marks_graph = f"{self._prefix}cursor"

    def current(self, progress: Progress, now: datetime | None = None) -> Reached:
        """Write to the server all that the journal has or, as a user who may not write, say what it lacks.

        Without `now`, the present state is left as it is.
        """
        wanted = self._journal.cut()
        headway = _Headway(progress)
        while headway.setbacks < _MAX_SETBACKS:
            marks = self._read_marks()
            graph = _latest_graph(marks)
            own_marks = [mark for mark in marks if mark.graph == graph]
            editor = RemoteEditor(self._client, graph)
            done = self._trusted_cut(graph, own_marks, editor)
            behind = _count_lacking(done or Cut(), wanted)
            headway.note(graph, behind)
            try:
                if done is None:
                    self._start_graph(after=graph)
                    continue
                self._drop_graphs([mark for mark in marks if mark.graph != graph])
                if behind:
                    self._load_next_batch(graph, own_marks, done=done, until=wanted)
                elif is_up_to_date(editor.holdings, self._journal, cut=wanted, now=now):
                    return Reached(graph, behind=0, holdings=editor.holdings)
                else:
                    patience = PATIENCE * max(headway.setbacks, 1)
                    self._edit(graph, editor, now=now, progress=progress, patience=patience)
            except StorageFailure as error:
                if error.code == "index-read-only" and done is not None:
                    # What only the clock has changed counts as one entry.
                    behind = max(behind, _count_lacking(editor.holdings.followed, wanted), 1)
                    return Reached(graph, behind=behind, holdings=editor.holdings)
                if error.code != "index-contended":
                    raise
                # A random pause keeps two hosts from colliding again.
                time.sleep(random.uniform(0, 0.2 * (1 + headway.setbacks)))
        fix = "Check RIGHTFUL_INDEX_UPDATE, and that no copy of this store uses it."
        raise self._client.failure("index-unstable", f"does not keep what is written to it. {fix}")

    def is_unchanged(self, reached: Reached) -> bool:
        """Tell whether no other host has since started again, discarded the index or begun to change its loads."""
        if reached.graph != _latest_graph(self._read_marks()):
            return False
        try:
            holdings = RemoteEditor(self._client, reached.graph).read_holdings()
        except UNREADABLE:
            return False
        before = reached.holdings
        return (holdings.whole_loads, holdings.partial_loads) == (before.whole_loads, before.partial_loads)

    def _edit(
        self, graph: str, editor: RemoteEditor, *, now: datetime | None, progress: Progress, patience: float
    ) -> None:
        """Take the turn, and bring the changing part of a graph up to date, unless another host has just done so."""

        def report(done: int, total: int | None) -> None:
            editor.show_life()
            progress(done, total)

        def load_entries(until: Cut) -> None:
            while True:
                marks = [mark for mark in self._read_marks() if mark.graph == graph]
                if not marks:
                    raise self._client.failure("index-contended", "is busy with other writers. Try again.")
                done = _union(mark.cut() for mark in marks if mark.kind == _DONE)
                if not _count_lacking(done, until):
                    return
                self._load_next_batch(graph, marks, done=done, until=until)
                editor.show_life()

        if editor.wait_for_turn(patience):
            return
        cut_short = set(editor.holdings.partial_loads)
        try:
            editor.take_turn()
            keep_up(editor, self._journal, now=now, load_entries=load_entries, progress=report)
        except StorageFailure as error:
            if error.code != "index-refused" or cut_short <= self._loads_in_force():
                raise
            # A server that would not take a triple will not be asked to remove it either.
            self._start_graph(after=graph)
        finally:
            with suppress(StorageFailure):  # The next host takes the turn all the same, a little later.
                editor.end_turn()

    def _loads_in_force(self) -> set[str]:
        with self._journal.reading():
            return {graph.record.iri for graph in Knowledge(View(self._journal)).in_force}

    def discard(self) -> None:
        """Drop every graph of this store, even one whose marks were deleted."""
        for graph in [self._marks_graph, *self._list_graphs()]:
            self._drop_graph(graph)
        if self._list_graphs():
            problem = "still holds a graph of this store. Stop its readers, and try again."
            raise self._client.failure("index-kept", problem)

    def _list_graphs(self) -> list[str]:
        query = f'SELECT DISTINCT ?g {{ GRAPH ?g {{ ?s ?p ?o }} FILTER (STRSTARTS(STR(?g), "{self._prefix}")) }}'
        return [row["g"] for row in self._client.select(query, None)]

    def _read_marks(self) -> list[Mark]:
        """Return the marks on this store's graphs. No other graph may be queried or dropped on a mark's word."""
        marks = []
        for row in self._client.select("SELECT ?graph ?kind ?cut { ?graph ?kind ?cut }", self._marks_graph):
            graph = row.get("graph", "")
            generation = graph.removeprefix(self._prefix)
            if graph.startswith(self._prefix) and generation.isdecimal():
                marks.append(Mark(graph=graph, kind=row.get("kind", ""), cut_json=row.get("cut", "")))
        return marks

    def _first_mark_kind(self) -> str:
        """Return the kind of mark with which a graph that is begun now starts."""
        return f"{_BEGUN}{release_digest()}-{self._journal.erasures()}"

    def _trusted_cut(self, graph: str, marks: list[Mark], editor: RemoteEditor) -> Cut | None:
        """Return what a graph holds, by its own marks, or None if it must be given up."""
        try:
            if not self._describe_this_journal(marks):
                return None
            if not self._journal.holds(editor.read_holdings().reach):
                return None
            done = _union(mark.cut() for mark in marks if mark.kind == _DONE)
            for record in landmarks(self._journal, done):
                if not self._client.select(f"SELECT ?p {{ {record} ?p ?o }} LIMIT 1", graph):
                    return None  # Somebody has emptied it.
        except UNREADABLE:
            return None  # A mark is not one that we wrote.
        return done

    def _describe_this_journal(self, marks: list[Mark]) -> bool:
        """Tell whether there are marks, and their graph can hold nothing that the journal lacks."""
        if not marks:
            return False
        first_kind = self._first_mark_kind()
        if not any(mark.kind == first_kind for mark in marks):
            return False  # The graph may hold what has been erased since, or what another release derived.
        return all(self._journal.holds(mark.cut()) for mark in marks)

    def _start_graph(self, *, after: str) -> None:
        """Begin an empty graph. Its generation is later than that of `after`, even if this host's clock is slow."""
        previous = int(after.removeprefix(self._prefix) or 0)
        generation = max(time.time_ns(), previous + 1)
        graph = f"{self._prefix}{generation:020}"
        RemoteEditor(self._client, graph).begin()
        self._add_mark(graph, kind=self._first_mark_kind(), cut=Cut())

    def _load_next_batch(self, graph: str, marks: list[Mark], *, done: Cut, until: Cut) -> None:
        """Load the first entries that a graph lacks, and replace those of its marks that this outdates."""
        entries = map(Derivation(self._journal).completed, self._journal.between(done, until))
        pending = batches(entries, _BATCH_CHARACTERS)
        batch = next(pending, None)
        if batch is None:
            raise StorageFailure("damaged-entry", "The journal lacks entries that it counts. Run `rightful verify`.")
        reach = done.including(batch)
        reach_mark = self._add_mark(graph, kind=_REACH, cut=reach)
        self._load(graph, batch)
        self._add_mark(graph, kind=_DONE, cut=reach)
        outdated = [mark for mark in marks if _is_outdated(mark, done=reach)]
        self._delete_marks([reach_mark, *outdated])

    def _load(self, graph: str, batch: list[Entry]) -> None:
        with parsing(batch):
            quads = list(ox.parse(turtle.document(bodies(batch)), ox.RdfFormat.TURTLE))
        triples = (storable(f"{quad.triple} .\n") for quad in quads)
        self._update("INSERT", graph, triples)

    def _add_mark(self, graph: str, *, kind: str, cut: Cut) -> Mark:
        mark = Mark(graph=graph, kind=kind, cut_json=json.dumps(cut, sort_keys=True))
        self._update("INSERT", self._marks_graph, [mark.triple()])
        return mark

    def _delete_marks(self, marks: list[Mark]) -> None:
        self._update("DELETE", self._marks_graph, (mark.triple() for mark in marks))

    def _drop_graphs(self, marks: list[Mark]) -> None:
        """Drop the graphs that some marks are on, and only then the marks."""
        for graph in {mark.graph for mark in marks}:
            self._drop_graph(notes_graph(graph))  # This ends any host's turn, so it comes first.
            self._drop_graph(graph)
        self._delete_marks(marks)

    def _drop_graph(self, graph: str) -> None:
        self._client.update(f"DROP SILENT GRAPH {ox.NamedNode(graph)}")

    def _update(self, verb: Literal["INSERT", "DELETE"], graph: str, triples: Iterable[str]) -> None:
        remaining = iter(triples)
        while some := " ".join(islice(remaining, TRIPLES_PER_UPDATE)):
            self._client.update(f"{verb} DATA {{ GRAPH <{graph}> {{ {some} }} }}")


def _latest_graph(marks: list[Mark]) -> str:
    """Return the graph of the latest generation, or "" if there is none. Generations are padded, so they sort."""
    return max((mark.graph for mark in marks), default="")


def _union(cuts: Iterable[Cut]) -> Cut:
    """Return the cut that has, for each stream, the latest head that any of these has."""
    union = Cut()
    for cut in cuts:
        for stream, head in cut.items():
            if stream not in union or head.position >= union[stream].position:
                union[stream] = head
    return union


def _count_lacking(held: Cut, wanted: Cut) -> int:
    """Count the entries of `wanted` that are not in `held`. Another host may have taken `held` further."""
    return _union([wanted, held]).size - held.size


def _is_outdated(mark: Mark, *, done: Cut) -> bool:
    """Tell whether a new `done` mark implies this one, which may then go. An equal one is the new one itself."""
    if mark.kind.startswith(_BEGUN):
        return False
    cut = mark.cut()
    return cut != done and _union([cut, done]) == done
