"""Choosing part of a store, as Turtle. An entry cites only earlier ones, so one pass backwards finds all it needs."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain

import pyoxigraph as ox

from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.iris import SCHEME, Iri, as_iri
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import not_rdf
from rightful.ledger.cones import cone
from rightful.ledger.ids import locate
from rightful.ledger.view import View

_BATCH = 500_000
_LISTED = 20
_CHOSEN, _CITED = 1, 2
_TIMES = [re.compile(rf';{name} "([\d\-T:.]+Z)"\^\^') for name in ("alg:time", r"prov:\w+AtTime")]


@dataclass(frozen=True)
class Selection:
    """The entries that meet every condition given. `since` is included and `until` is not.

    With `cited`, the entries that these cite come too, and so on. Without, a cited record has its types alone.
    """

    subject: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    cone: str | None = None
    limit: int | None = None
    cited: bool = True

    @property
    def filters(self) -> bool:
        return any(value is not None for value in (self.subject, self.since, self.until, self.cone))


class Slice:
    """What a selection finds in a journal now. It can be read many times, and keeps one byte for each entry."""

    def __init__(self, journal: Journal, selection: Selection, progress: Progress | None = None) -> None:
        self._journal, self._progress = journal, progress
        self._position = lru_cache(maxsize=8192)(lambda run: self._entry(run).position)
        self._records: set[str] | None = None
        size, self._last = journal.cut().size, journal.last_position()
        self._marks = bytearray(self._last + 1)
        self._stubs = selection.filters and not selection.cited
        self._reading = (0, 0)
        if selection.cone is not None:
            self._choose_cone(selection.cone, whole_entries=selection.cited)
        elif selection.filters or size != self._last:  # A position may be unused, or not yet committed.
            self._choose(selection)
        else:
            first = min(selection.limit or self._last, self._last)
            self._marks[1 : first + 1] = bytes([_CHOSEN]) * first
        if selection.filters and selection.cited:
            self._add_cited()
        self.chosen, self.cited = self._marks.count(_CHOSEN), self._marks.count(_CITED)

    def _entry(self, run: str) -> Entry:
        if entry := self._journal.entry(run):
            return entry
        raise StorageFailure(
            "missing-record", f"The run {run} is cited but is not in the store. Run `rightful verify`."
        )

    def _choose_cone(self, text: str, *, whole_entries: bool) -> None:
        records, named = locate(self._journal, text)
        found = cone(View(self._journal), *([named] if named else records))
        for record in found:
            self._marks[self._position(record.iri.transaction)] = _CHOSEN
        self._records = None if whole_entries else {record.iri for record in found}

    def _choose(self, selection: Selection) -> None:
        keys = None if selection.subject is None else _subject_keys(self._journal, selection.subject)
        since, until, count = selection.since, selection.until, 0
        for entry in self._journal.entries(0, self._last):
            if keys is not None and entry.header.subject not in keys:
                continue
            if since or until:
                time = time_of(entry)
                if time is None or (since and time < since) or (until and time >= until):
                    continue
            self._marks[entry.position] = _CHOSEN
            if (count := count + 1) == selection.limit:
                break
        if not count:
            message = "No entry lies in that period. Its ends are compared with the time of each event, not of loading."
            raise BadInput("empty-selection", message)

    def _add_cited(self) -> None:
        for position in range(self._last, 0, -1):
            if self._marks[position]:
                (entry,) = self._journal.entries(position - 1, position)
                for run in {Iri(iri).transaction for iri in turtle.cited(entry.body.turtle)}:
                    earlier = self._position(run)
                    self._marks[earlier] = self._marks[earlier] or _CITED

    def entries(self) -> Iterator[Entry]:
        """The entries, in the order of commit."""
        for stretch in re.finditer(b"[^\0]+", self._marks):
            yield from self._journal.entries(stretch.start() - 1, stretch.end() - 1)

    def _bodies(self) -> Iterator[tuple[int, str, str]]:
        outside: set[str] = set()
        for entry in self.entries():
            run, body = entry.header.transaction, entry.body.turtle
            if self._records is not None:
                base = f"{SCHEME}{run}/"
                lines = [line for line in body.split("\n") if base + turtle.name_on(line) in self._records]
                body = "\n".join(lines) + "\n"
                outside |= (turtle.cited(body) | {base + name for name in turtle.names_in(body)}) - self._records
            elif self._stubs:
                outside |= {iri for iri in turtle.cited(body) if not self._marks[self._position(Iri(iri).transaction)]}
            yield entry.position, run, body
        for iri in map(as_iri, sorted(outside)):
            entry = self._entry(iri.transaction)
            if types := re.search(rf"(?m)^<{iri.local}> a [\w:,]+", entry.body.turtle):
                yield entry.position, iri.transaction, types[0] + " .\n"

    def documents(self) -> Iterator[str]:
        """Turtle documents of a bounded size. Parse them inside `parsing()`."""
        batch: list[tuple[str, str]] = []
        size, total = 0, self.chosen + self.cited
        for done, (position, run, body) in enumerate(self._bodies(), 1):
            self._reading = (self._reading[0] if batch else position, position)
            batch.append((run, body))
            if (size := size + len(body)) >= _BATCH:
                yield turtle.document(batch)
                batch, size = [], 0
                if self._progress:
                    self._progress(min(done, total), total)
        yield turtle.document(batch)

    def quads(self) -> Iterator[ox.Quad]:
        """The statements, with no Python code run for each. Read them inside `parsing()`."""
        return chain.from_iterable(ox.parse(text, ox.RdfFormat.TURTLE) for text in self.documents())

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """A context in which a syntax error is damage to the entries being read."""
        try:
            yield
        except SyntaxError as error:
            raise not_rdf(*self._reading, error) from None


def time_of(entry: Entry) -> datetime | None:
    """When its event happened, or else when its records were made or its command arrived. A declaration has none."""
    for pattern in _TIMES:
        if match := pattern.search(entry.body.turtle):
            return datetime.fromisoformat(match[1])
    received = json.loads(entry.body.receipt).get("received")
    return datetime.fromisoformat(received) if received else None


def names_of(subject: str) -> list[str]:
    """What a person may call a stored subject, such as `case/machine-health@1.0.0/press-1`."""
    kind, _, rest = subject.partition("/")
    owner, _, own = rest.partition("/")
    if kind in ("case", "refused", "purpose"):
        return [name for name in (own, owner.rpartition("@")[0], owner) if name]
    return [rest, owner] if kind == "memory" else [rest or kind]


def _subject_keys(journal: Journal, name: str) -> set[int]:
    subjects = [each for each in journal.subjects("") if not each.erased]
    keys = {each.key for each in subjects if each.name == name}
    if keys := keys or {each.key for each in subjects if name in names_of(each.name)}:
        return keys
    known = sorted({known for each in subjects for known in names_of(each.name)})
    message = f"The store has no subject {name!r}.{suggest(name, known)} It has: {_some(known)}."
    raise BadInput("unknown-subject", message, known=known)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more, which --json lists" if len(names) > _LISTED else ""
    return (", ".join(names[:_LISTED]) or "none") + more
