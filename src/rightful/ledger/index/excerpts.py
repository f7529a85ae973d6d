"""Cutting out of the journal's entries the records that a question reads. Each is a line, so nothing is parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.graph import turtle
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Among, Journal
from rightful.ledger.derived import Derivation
from rightful.ledger.index.reads import CONE, Read
from rightful.ledger.withdrawals import resting_on

_RECORD = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/\w+")


def places_of(reads: Iterable[Read]) -> Among | None:
    """Say which entries can hold the records from which some reads start, or return None if any entry can."""
    kinds = set()
    subjects = set()
    for read in reads:
        prefix, _, name = read.start.partition(":")
        module = MODULE_BY_PREFIX[prefix]
        homes = dict(module.homes)
        if name in module.listed_classes:
            kinds.add(name)
        elif home := homes.get(name) or homes.get("*"):
            subjects.add(home)
        else:
            return None
    return Among(listing=sorted(kinds), on_subjects=sorted(subjects))


def _mark_of(read: Read) -> str:
    """Give the text that is on the line of each record from which a read starts. One too many would do no harm."""
    if read.is_of_a_class:
        return f"> a {read.start},"
    return f";{read.start} "


def _lines_with(mark: str, body: str) -> Iterator[str]:
    found = body.find(mark)
    while found >= 0:
        start = body.rfind("\n", 0, found) + 1
        end = body.find("\n", found) + 1 or len(body)
        yield body[start : end - 1]
        found = body.find(mark, end)


class Excerpts:
    """Collects records from the entries of one journal.

    Attributes:
        characters: The size of the entries that it holds on to, until they are taken.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._derivation = Derivation(journal)
        self._entries: dict[str, Entry] = {}
        self._lines: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By transaction and by name, the line of each record that was collected."""
        self._walked: set[str] = set()
        """The records whose cones were collected."""
        self.characters = 0

    def search(self, entries: Iterable[Entry], reads: Iterable[Read]) -> Iterator[Entry]:
        """Collect what some reads of classes and properties find in each entry, and then yield that entry."""
        marks = [(_mark_of(read), read.step) for read in reads]
        for entry in entries:
            body = entry.body.turtle
            for mark, step in marks:
                if mark not in body:
                    continue
                self._hold(entry)
                for line in _lines_with(mark, body):
                    self._collect(entry.header.transaction, line, step=step)
            yield entry

    def look_up(self, read: Read) -> bool:
        """Collect what a read of one record finds. Return False if the journal stores no such record."""
        iri: Iri = Iri(read.start[1:-1])
        line = self._line_of(iri)
        if line is None:
            return False
        self._collect(iri.transaction, line, step=read.step)
        return True

    def trace(self, roots: Sequence[str], *, done: Cut, until: Cut) -> Iterator[Entry]:
        """Collect some records and all that rests on them, in the entries between two cuts, and yield each of those."""
        records = [Iri(root) for root in sorted(roots) if _RECORD.fullmatch(root)]
        resting = (iri for iri, _ in resting_on(self._journal, *records))
        for transaction, iris in groupby(chain(records, resting), key=lambda iri: iri.transaction):
            entry = self._journal.entry(transaction)
            if entry and done.position(entry.stream) < entry.position <= until.position(entry.stream):
                self._hold(entry)
                for iri in iris:
                    self._follow(iri)
                yield entry

    def take(self) -> list[Entry]:
        """Hand over copies of the entries, with only the records that were collected and what is derived about them."""
        excerpts = []
        for transaction, lines in self._lines.items():
            entry = self._entries[transaction]
            kept = "\n".join(lines.values()) + "\n"
            text = kept + self._derivation.turtle_about(entry, kept=kept, wanted=())
            excerpts.append(entry._replace(body=entry.body._replace(turtle=text)))
        self._entries.clear()
        self._lines.clear()
        self._walked.clear()
        self.characters = 0
        return sorted(excerpts, key=lambda excerpt: excerpt.position)

    def _collect(self, transaction: str, line: str, *, step: str) -> None:
        self._keep(transaction, line)
        if step == CONE:
            self._walk(turtle.grounds(transaction, line))
        elif step:
            for iri in turtle.links(transaction, line, step):
                self._follow(Iri(iri))

    def _walk(self, pending: list[str]) -> None:
        """Collect some records and their cones. An erased record ends a cone."""
        while pending:
            name = pending.pop()
            if name in self._walked:
                continue
            self._walked.add(name)
            iri: Iri = Iri(name)
            if line := self._follow(iri):
                pending += turtle.grounds(iri.transaction, line)

    def _follow(self, iri: Iri) -> str | None:
        line = self._line_of(iri)
        if line:
            self._keep(iri.transaction, line)
        return line

    def _keep(self, transaction: str, line: str) -> None:
        self._lines[transaction][turtle.name_on(line)] = line

    def _line_of(self, iri: Iri) -> str | None:
        if not _RECORD.fullmatch(iri):
            return None
        entry = self._entries.get(iri.transaction) or self._journal.entry(iri.transaction)
        if entry is None:
            return None
        self._hold(entry)
        return turtle.line_of(iri, entry.body.turtle)

    def _hold(self, entry: Entry) -> None:
        if entry.header.transaction not in self._entries:
            self._entries[entry.header.transaction] = entry
            self.characters += len(entry.body.turtle)
