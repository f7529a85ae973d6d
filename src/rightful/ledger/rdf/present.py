"""The whole present state, for an export. It needs no index, and is sorted in temporary files."""

import json
from contextlib import ExitStack
from datetime import datetime
from itertools import groupby, islice
from typing import IO

from rightful.journal.journal import Journal
from rightful.ledger.loads.sorting import Sorter, temporary_lines
from rightful.ledger.present import Changes, PresentState, present_time

_AT_A_TIME = 2000
"""How many entries or sections share what has been read of the journal, which bounds the memory."""


def present_lines(journal: Journal, now: datetime, temporary: ExitStack) -> IO[str]:
    """Return a file of the statements of every section, as N-Triples. Call it while the journal is `reading`."""
    now = present_time(journal, now)
    members = Sorter(temporary)
    entries = journal.entries()
    while some := list(islice(entries, _AT_A_TIME)):
        state = PresentState(journal, now)
        changes = Changes()
        for entry in some:
            state.notice(entry, changes)
        for section, added in changes.sections.items():
            members.add([f"{json.dumps(section)}\t{json.dumps(member)}\n" for member in added or [None]])

    output = temporary_lines(temporary)
    pairs = (line.split("\t") for line in members.in_order())
    for count, (name, group) in enumerate(groupby(pairs, key=lambda pair: pair[0])):
        if count % _AT_A_TIME == 0:
            state = PresentState(journal, now)
        found = [json.loads(member) for _, member in group]
        standing = state.standing_of(tuple(json.loads(name)), sorted(filter(None, found)))
        output.writelines(sorted(standing.lines))
    output.seek(0)
    return output
