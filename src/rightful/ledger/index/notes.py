"""What an index notes of each section of the present state, in a graph that no query is given.

A section has a note, which holds its name, its members and its statements, and one triple for each watch and each
alarm, by which it is found. While a section changes it has both the old note and the new, so that whatever a crash
leaves in the queried graph is on some note, and the cause of the change finds the section again.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple, TypeVar

from rightful.core.vocabulary import XSD
from rightful.ledger.index.holdings import Editor
from rightful.ledger.present import Section, Standing, Topic

Item = TypeVar("Item")

_NAMESPACE = "urn:rightful:present:"
_NOTE = f"<{_NAMESPACE}note>"
_WATCHES = f"<{_NAMESPACE}watches>"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TERMS_IN_A_QUERY = 200


def node_of(name: Section | Topic) -> str:
    """Give the IRI of a section, a clock or a topic, as N-Triples spells it."""
    return f"<{_NAMESPACE}{sha256(json.dumps(name).encode()).hexdigest()[:32]}>"


def microseconds(time: datetime) -> int:
    """Write a time as a number, which every server compares exactly."""
    return (time - _EPOCH) // _MICROSECOND


def time_at(number: int) -> datetime:
    """Read what `microseconds` wrote."""
    return _EPOCH + number * _MICROSECOND


def chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    """Yield some items, so many at a time."""
    for start in range(0, len(items), size):
        yield items[start : start + size]


class Note(NamedTuple):
    """One section, as it was once worked out."""

    section: Section
    members: Sequence[str]
    lines: Sequence[str]
    triggers: Sequence[str]
    """The triples of its watches and alarms."""
    triple: str
    """The triple that holds all this."""

    @staticmethod
    def of(section: Section, members: Sequence[str], standing: Standing) -> "Note":
        """Make the note of a section that has just been worked out."""
        node = node_of(section)
        triggers = [f"{node} {_WATCHES} {node_of(topic)} .\n" for topic in sorted(standing.watches)]
        for clock, time in sorted(standing.alarms.items()):
            triggers.append(f'{node} {node_of(clock)} "{microseconds(time)}"^^<{XSD}integer> .\n')
        lines = sorted(standing.lines)
        # In base 64 it has nothing that a server could read in another way.
        text = b64encode(zlib.compress(json.dumps([section, members, lines, triggers]).encode(), 1)).decode()
        return Note(section, members=members, lines=lines, triggers=triggers, triple=f'{node} {_NOTE} "{text}" .\n')

    @staticmethod
    def read(node: str, text: str) -> "Note":
        """Read the value of a note's triple."""
        section, members, lines, triggers = json.loads(zlib.decompress(b64decode(text)))
        triple = f'{node} {_NOTE} "{text}" .\n'
        return Note(tuple(section), members=members, lines=lines, triggers=triggers, triple=triple)

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to remember."""
        return not (self.members or self.lines or self.triggers)


class Notes:
    """Finds the notes of one index, and replaces them together with their statements."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def read(self, nodes: Sequence[str]) -> dict[Section, list[Note]]:
        """Return the notes of some sections. After a crash, one may have several."""
        notes: defaultdict[Section, list[Note]] = defaultdict(list)
        for some in chunks(nodes, _TERMS_IN_A_QUERY):
            query = f"SELECT ?node ?note {{ VALUES ?node {{ {' '.join(some)} }} ?node {_NOTE} ?note }}"
            for row in self._editor.select_notes(query):
                note = Note.read(f"<{row['node']}>", row["note"])
                notes[note.section].append(note)
        return notes

    def replace(self, old: Iterable[Note], new: Iterable[Note]) -> None:
        """Write new notes and their statements in the place of the old ones of the same sections."""
        old = list(old)
        kept = [note for note in new if not note.is_blank]
        triples = [note.triple for note in kept]
        triggers = [trigger for note in kept for trigger in note.triggers]
        lines = [line for note in kept for line in note.lines]
        # Even what an old note has is written, since a crash may have come between that note and its statements.
        self._editor.change_notes(removed=(), added=triples + triggers)
        self._editor.change(removed=_without((line for note in old for line in note.lines), lines), added=lines)
        old_triggers = _without((trigger for note in old for trigger in note.triggers), triggers)
        self._editor.change_notes(removed=old_triggers + _without((note.triple for note in old), triples), added=())

    def watching(self, topics: Iterable[Topic]) -> Iterator[list[str]]:
        """Yield the sections that watch any of some topics, a page at a time."""
        for some in chunks(sorted(map(node_of, topics)), _TERMS_IN_A_QUERY):
            yield from self._pages(f"VALUES ?topic {{ {' '.join(some)} }} ?node {_WATCHES} ?topic")

    def ringing(self, readings: Mapping[Section, datetime]) -> Iterator[list[str]]:
        """Yield the sections with an alarm that one of some clocks has reached, a page at a time."""
        pairs = [f"({node_of(clock)} {microseconds(time)})" for clock, time in readings.items()]
        for some in chunks(pairs, _TERMS_IN_A_QUERY):
            values = f"VALUES (?clock ?reading) {{ {' '.join(some)} }}"
            yield from self._pages(f"{values} ?node ?clock ?time FILTER (?time <= ?reading)")

    def next_alarms(self, clocks: Sequence[Section]) -> dict[Section, datetime]:
        """Return the earliest alarm on each of some clocks that has any."""
        alarms = {}
        for some in chunks(clocks, _TERMS_IN_A_QUERY):
            by_node = {node_of(clock): clock for clock in some}
            pattern = f"VALUES ?clock {{ {' '.join(by_node)} }} ?node ?clock ?time"
            query = f"SELECT ?clock (MIN(?time) AS ?next) {{ {pattern} }} GROUP BY ?clock"
            for row in self._editor.select_notes(query):
                if "next" in row:
                    alarms[by_node[f"<{row['clock']}>"]] = time_at(int(row["next"]))
        return alarms

    def _pages(self, pattern: str) -> Iterator[list[str]]:
        size = self._editor.rows_in_a_page
        last = ""
        while True:
            after = f'FILTER (STR(?node) > "{last}")'
            query = f"SELECT DISTINCT ?node {{ {pattern} {after} }} ORDER BY ?node LIMIT {size}"
            page = [row["node"] for row in self._editor.select_notes(query)]
            yield [f"<{node}>" for node in page]
            if len(page) < size:
                return
            last = page[-1]


def _without(lines: Iterable[str], others: Iterable[str]) -> list[str]:
    return sorted(set(lines).difference(others))
