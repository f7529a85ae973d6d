"""What a question of the library reads, as its header says. The partial index loads only that.

    # Reads: alg:Purpose alg:Rejection/prov:wasGeneratedBy
    # Reads if { [] alg:reason "unregistered-entity" }: alg:RawData alg:Evidence

| A word         | Stands for                                                                       |
|----------------|----------------------------------------------------------------------------------|
| A class        | Its records. Those of a subclass do not count                                    |
| A property     | The records that have it                                                         |
| `$name`        | The record that a parameter names                                                |
| `.../PROPERTY` | Those records, and the ones to which that property leads                         |
| `.../cone`     | Those records, and all that they rest on                                         |
| `.../impact`   | Those records, and all that rests on them, or with a property on its values      |
| `*`            | The whole graph, which only the full index has                                   |

A line with `if` counts only when its pattern matches what the lines before it read. A record comes with the statements
that are derived about it, as a judgement does with the clauses that were not required, but not with its present state.
A query with no such line is asked of the whole graph.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rightful.graph.sparql import library
from rightful.graph.sparql.library import Query

CONE = "cone"
IMPACT = "impact"
EVERYTHING = "*"
_DECLARATION = re.compile(r"^# Reads(?: if (?P<condition>\{.*\}))?: (?P<words>.*)", re.MULTILINE)


class Read(NamedTuple):
    """One word of a header."""

    start: str
    """The prefixed name of a class or a property, or the IRI of a record between angle brackets."""
    step: str = ""
    """`CONE`, `IMPACT`, a property to follow, or nothing."""
    condition: str = ""
    """The pattern without a match for which this is not read."""

    @property
    def is_of_one_record(self) -> bool:
        return self.start.startswith("<")

    @property
    def is_of_a_class(self) -> bool:
        return self.start.partition(":")[2][:1].isupper()


def reads_of(query: Query, terms: Mapping[str, str]) -> tuple[Read, ...]:
    """Give what a query reads, or nothing if it is not the library's own: a user's query sees the whole graph."""
    if not library.is_bundled(query):
        return ()
    return declared_reads(query.text, terms)


def reads_the_present(reads: Sequence[Read]) -> bool:
    """Say whether a query may read the present state, which only the whole graph has."""
    return not reads or any(read.start == EVERYTHING for read in reads)


def declared_reads(text: str, terms: Mapping[str, str]) -> tuple[Read, ...]:
    """Read the header of one of our own queries. `terms` has its parameters' values, in N-Triples syntax."""
    reads = []
    for condition, words in _DECLARATION.findall(text):
        for word in words.split():
            start, _, step = word.partition("/")
            if start.startswith("$"):
                start = terms[start.removeprefix("$")]
            reads.append(Read(start, step=step, condition=condition))
    return tuple(reads)
