"""Choosing part of a store, and reading it as RDF, in memory of one byte for each entry.

An entry cites only earlier ones, so one pass backwards finds all that a selection needs.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.iris import SCHEME, Iri, as_iri
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import not_rdf
from rightful.ledger.cones import cone
from rightful.ledger.derived import Derivation
from rightful.ledger.ids import locate
from rightful.ledger.loads.commands import GRAPHS, LOAD_PREFIX, listed_subjects, versions_of
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.rdf.loaded import quads_of
from rightful.ledger.view import View

_BATCH_CHARACTERS = 500_000
_NAMES_IN_A_MESSAGE = 20
_CACHED_POSITIONS = 8192
_EVENT_TIME = re.compile(r';alg:time "([\d\-T:.]+Z)"\^\^')
_RECORD_TIME = re.compile(r';prov:\w+AtTime "([\d\-T:.]+Z)"\^\^')

# What a slice notes of each position.
_LEFT_OUT = 0
_CHOSEN = 1
_CITED = 2
_INCLUDED_STRETCH = re.compile(b"[^\0]+")


@dataclass(frozen=True)
class Selection:
    """Which entries are wanted: those that meet every condition given.

    Attributes:
        subject: A subject's name, or anything that `names_of` gives for it.
        since: The earliest time that is included.
        until: The earliest time that is no longer included.
        cone: The id of a record that is wanted with all that it rests on.
        limit: How many of the first such entries are wanted.
        cited: Whether the entries that these cite come too, and so on. If not, a cited record has its types alone.
    """

    subject: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    cone: str | None = None
    limit: int | None = None
    cited: bool = True

    @property
    def has_conditions(self) -> bool:
        """Whether an entry can be left out while a later one is chosen. A limit alone never does that."""
        return any(value is not None for value in (self.subject, self.since, self.until, self.cone))

    def is_in_period(self, entry: Entry) -> bool:
        """Tell whether an entry's time is in the period. One that has no time is in no period."""
        if self.since is None and self.until is None:
            return True
        time = _time_of(entry)
        if time is None:
            return False
        if self.since is not None and time < self.since:
            return False
        return self.until is None or time < self.until


class _Piece(NamedTuple):
    """Some or all of one entry's Turtle."""

    position: int
    transaction: str
    text: str


class Slice:
    """What a selection finds in a journal now. It can be read many times.

    Attributes:
        chosen: How many entries the selection chose.
        cited: How many more are included because those cite them.
        loads: The loads in force whose entries are included whole. Their triples come with `loaded_quads`.
        bare_loads: The other loads whose entries are included, each as NAME@VERSION. They come without their triples.
    """

    def __init__(self, journal: Journal, selection: Selection, progress: Progress | None = None) -> None:
        self._journal = journal
        self._progress = progress
        self._position_of = lru_cache(maxsize=_CACHED_POSITIONS)(self._look_up_position)
        self._only_records: set[str] | None = None
        """The IRIs of the records that are wanted, if whole entries are not."""
        self._needs_stubs = selection.has_conditions and not selection.cited
        self._reading_from = 0
        self._reading_to = 0

        with journal.reading():
            entry_count = journal.cut().size
            self._last = journal.last_position()
            view = View(journal)
            in_force = Knowledge(view).in_force
            versions = {subject: versions_of(view, subject) for subject in listed_subjects(view, GRAPHS)}
        self._marks = bytearray(self._last + 1)
        has_gaps = entry_count != self._last  # A position may be unused, or not yet committed.
        if selection.cone is not None:
            self._choose_cone(selection.cone, whole_entries=selection.cited)
        elif selection.has_conditions or has_gaps:
            self._choose_by_reading(selection)
        else:
            self._choose_first(selection.limit or self._last)
        if selection.has_conditions and selection.cited:
            self._add_cited()
        self.chosen = self._marks.count(_CHOSEN)
        self.cited = self._marks.count(_CITED)
        self.loads: list[LoadedGraph] = []
        if self._only_records is None:
            self.loads = [graph for graph in in_force if not self._is_left_out(graph.record.iri)]
        whole = {graph.record.iri for graph in self.loads}
        self.bare_loads = [
            f"{subject.removeprefix(LOAD_PREFIX)}@{version}"
            for subject, loads in versions.items()
            for version, iri in loads.items()
            if iri not in whole and not self._is_left_out(iri)
        ]

    def quads(self) -> Iterator[ox.Quad]:
        """Return the entries' statements, with no Python code run for each. Read them inside `parsing()`."""
        return chain.from_iterable(ox.parse(text, ox.RdfFormat.TURTLE) for text in self._documents())

    def loaded_quads(self) -> Iterator[ox.Quad]:
        """Yield the triples of `loads`."""
        return quads_of(self.loads)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Report a syntax error as damage to the entries that are being read."""
        try:
            yield
        except SyntaxError as error:
            raise not_rdf(self._reading_from, self._reading_to, error) from None

    def _choose_first(self, count: int) -> None:
        count = min(count, self._last)
        self._marks[1 : count + 1] = bytes([_CHOSEN]) * count

    def _choose_cone(self, record_id: str, *, whole_entries: bool) -> None:
        tops, named = locate(self._journal, record_id)
        if named:
            tops = [named]
        records = cone(View(self._journal), *tops)
        for record in records:
            self._marks[self._position_of(record.iri.transaction)] = _CHOSEN
        if not whole_entries:
            self._only_records = {record.iri for record in records}

    def _choose_by_reading(self, selection: Selection) -> None:
        subject_keys = None
        if selection.subject is not None:
            subject_keys = _subject_keys(self._journal, selection.subject)
        count = 0
        for entry in self._journal.entries(0, self._last):
            if subject_keys is not None and entry.header.subject not in subject_keys:
                continue
            if not selection.is_in_period(entry):
                continue
            self._marks[entry.position] = _CHOSEN
            count += 1
            if count == selection.limit:
                break
        if not count:
            message = "No entry lies in that period. Its ends are compared with the time of each event, not of loading."
            raise BadInput("empty-selection", message)

    def _add_cited(self) -> None:
        derivation = Derivation(self._journal)
        for position in range(self._last, 0, -1):
            if self._marks[position] == _LEFT_OUT:
                continue
            (entry,) = self._journal.entries(position - 1, position)
            transactions = {Iri(iri).transaction for iri in turtle.cited(derivation.completed(entry).body.turtle)}
            for transaction in transactions:
                earlier = self._position_of(transaction)
                if self._marks[earlier] == _LEFT_OUT:
                    self._marks[earlier] = _CITED

    def _documents(self) -> Iterator[str]:
        """Yield Turtle documents of a bounded size, and note which positions the latest one is from."""
        total = self.chosen + self.cited
        batch: list[tuple[str, str]] = []
        size = 0
        for done, piece in enumerate(self._pieces(), 1):
            if not batch:
                self._reading_from = piece.position
            self._reading_to = piece.position
            batch.append((piece.transaction, piece.text))
            size += len(piece.text)
            if size >= _BATCH_CHARACTERS:
                yield turtle.document(batch)
                batch = []
                size = 0
                if self._progress:
                    self._progress(min(done, total), total)  # The stubs come on top of the total.
        yield turtle.document(batch)

    def _pieces(self) -> Iterator[_Piece]:
        """Yield what is wanted of each entry, and then a stub of each record that is cited but left out."""
        left_out: set[str] = set()
        derivation = Derivation(self._journal)
        for entry in self._entries():
            transaction = entry.header.transaction
            text = entry.body.turtle
            if self._only_records is not None:
                text = _keep_records(text, transaction, wanted=self._only_records)
                text += derivation.turtle_about(entry, kept=text, wanted=self._only_records)
                left_out |= _records_named_in(text, transaction) - self._only_records
            else:
                text += derivation.turtle_of(entry)
                if self._needs_stubs:
                    left_out |= {iri for iri in turtle.cited(text) if self._is_left_out(Iri(iri))}
            yield _Piece(entry.position, transaction, text)
        for iri in sorted(left_out):
            if stub := self._stub_of(as_iri(iri)):
                yield stub

    def _entries(self) -> Iterator[Entry]:
        """Yield the included entries, in the order of commit."""
        for stretch in _INCLUDED_STRETCH.finditer(self._marks):
            yield from self._journal.entries(stretch.start() - 1, stretch.end() - 1)

    def _stub_of(self, iri: Iri) -> _Piece | None:
        """Return the statement of a record's types, or None if its entry no longer has it."""
        entry = self._entry_of(iri.transaction)
        types = re.search(rf"(?m)^<{iri.local}> a [\w:,]+", entry.body.turtle)
        if types is None:
            return None
        return _Piece(position=entry.position, transaction=iri.transaction, text=f"{types[0]} .\n")

    def _is_left_out(self, iri: Iri) -> bool:
        return self._marks[self._position_of(iri.transaction)] == _LEFT_OUT

    def _look_up_position(self, transaction: str) -> int:
        return self._entry_of(transaction).position

    def _entry_of(self, transaction: str) -> Entry:
        entry = self._journal.entry(transaction)
        if entry is None:
            message = f"The run {transaction} is cited but is not in the store. Run `rightful verify`."
            raise StorageFailure("missing-record", message)
        return entry


def _keep_records(text: str, transaction: str, *, wanted: set[str]) -> str:
    """Keep some of the records in an entry's Turtle, which has one on each line."""
    base = f"{SCHEME}{transaction}/"
    lines = [line for line in text.split("\n") if base + turtle.name_on(line) in wanted]
    return "\n".join(lines) + "\n"


def _records_named_in(text: str, transaction: str) -> set[str]:
    """Return the IRIs of the records that an entry's Turtle names, its own included."""
    own = {f"{SCHEME}{transaction}/{name}" for name in turtle.names_in(text)}
    return turtle.cited(text) | own


def _time_of(entry: Entry) -> datetime | None:
    """Return when its event happened, or else its records were made or its command came. A declaration has no time."""
    match = _EVENT_TIME.search(entry.body.turtle) or _RECORD_TIME.search(entry.body.turtle)
    if match:
        return datetime.fromisoformat(match[1])
    received = json.loads(entry.body.receipt).get("received")
    if received:
        return datetime.fromisoformat(received)
    return None


def names_of(subject: str) -> list[str]:
    """Return what a person may call a stored subject.

    For `case/machine-health@1.0.0/press-1` that is `press-1`, `machine-health` and `machine-health@1.0.0`.
    """
    kind, _, rest = subject.partition("/")
    owner, _, own_name = rest.partition("/")
    if kind in ("case", "refused", "purpose"):
        unversioned = owner.rpartition("@")[0]
        return [name for name in (own_name, unversioned, owner) if name]
    if kind == "memory":
        return [rest, owner]
    return [rest or kind]


def _subject_keys(journal: Journal, name: str) -> set[int]:
    """Return the key of the subject that has exactly this name, or else the keys of all that may be called so."""
    subjects = [subject for subject in journal.subjects("") if not subject.erased]
    keys = {subject.key for subject in subjects if subject.name == name}
    if not keys:
        keys = {subject.key for subject in subjects if name in names_of(subject.name)}
    if keys:
        return keys
    names: set[str] = set()
    for subject in subjects:
        names.update(names_of(subject.name))
    known = sorted(names)
    message = f"The store has no subject {name!r}.{suggest(name, known)} It has: {_list_some(known)}."
    raise BadInput("unknown-subject", message, known=known)


def _list_some(names: list[str]) -> str:
    listed = ", ".join(names[:_NAMES_IN_A_MESSAGE]) or "none"
    unlisted = len(names) - _NAMES_IN_A_MESSAGE
    if unlisted > 0:
        return f"{listed} and {unlisted:,} more, which --json lists"
    return listed
