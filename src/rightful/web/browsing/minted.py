"""The records of a few classes, straight from the journal, so that no page waits for the index."""

import re
from collections.abc import Iterable, Iterator

from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.view import View


def minted_in(entries: Iterable[Entry], *kinds: str, having: str = "") -> Iterator[Record]:
    """A record of another class is taken if its line holds `having`. The rest are not parsed."""
    starts = re.compile(rf"<(?:{'|'.join(kinds)})\d+> ")
    for entry in entries:
        body = entry.body.turtle
        if starts.search(body) or (having and having in body):
            lines = (line for line in body.split("\n") if starts.match(line) or (having and having in line))
            yield from (turtle.read_line(entry.header.transaction, line) for line in lines)


def minted(view: View, name: str, *kinds: str, having: str = "") -> Iterator[Record]:
    """Those of one subject, oldest first."""
    assert view.journal
    subject = view.subject(name)
    entries = (view.journal.entry_by_version(subject.key, version) for version in range(1, subject.version + 1))
    return minted_in(filter(None, entries), *kinds, having=having)
