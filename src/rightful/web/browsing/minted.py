"""Reads the records of a few classes straight from the journal, so that no page waits for the index.

An entry stores one record on each line, which starts with its name, such as `<Signal1>`. Other lines are not parsed.
"""

import re
from collections.abc import Iterable, Iterator

from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.view import View


def minted_in(entries: Iterable[Entry], *kinds: str, having: str = "") -> Iterator[Record]:
    """Yield the entries' records of some classes, such as `Signal`, and any other whose line holds `having`."""
    wanted_name = re.compile(rf"<(?:{'|'.join(kinds)})\d+> ")
    for entry in entries:
        body = entry.body.turtle
        has_marker = bool(having) and having in body
        if not has_marker and not wanted_name.search(body):
            continue
        for line in body.split("\n"):
            if wanted_name.match(line) or (has_marker and having in line):
                yield turtle.read_line(entry.header.transaction, line)


def lines_of(entry: Entry, kind: str) -> Iterator[str]:
    """Yield the stored lines of an entry's records of one class. Where those are many, parsing them costs too much."""
    for match in re.finditer(rf"\n(<{kind}\d+> .*)", "\n" + entry.body.turtle):
        yield match[1]


def minted(view: View, subject_name: str, *kinds: str, having: str = "") -> Iterator[Record]:
    """Yield such records from the entries of one subject, oldest first."""
    return minted_in(entries_of(view, subject_name), *kinds, having=having)


def entries_of(view: View, subject_name: str) -> Iterator[Entry]:
    """Yield the entries of one subject, oldest first."""
    assert view.journal
    return view.journal.entries_of(view.subject(subject_name).key)
