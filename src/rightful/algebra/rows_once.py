"""Telling which raw data are the same row, so that a total counts it once.

Every version of every purpose keeps its own copy of a row. Identical rows that one version has kept are different
rows, so the first of them under one version is the first under another, and so on.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

import pyoxigraph as ox

from rightful.algebra import commands, records
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.registry import case_subject
from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.spelling import loose
from rightful.core.vocabulary import TURTLE_PREFIXES, expand
from rightful.ledger.command import Command, canonical
from rightful.ledger.view import View


class Copy(NamedTuple):
    """A row as one version of a purpose has kept it."""

    purpose: str
    """NAME@VERSION."""
    entity: str
    sequence: int
    """The number of its entry in its case."""
    raw: Iri[records.RawData]
    evidence: list[Iri[records.Evidence]]

    @property
    def case(self) -> str:
        """The name of its subject."""
        return case_subject(self.purpose, self.entity)

    def as_member(self) -> str:
        """Write it as a member of a section."""
        return canonical(self)

    @staticmethod
    def from_member(member: str) -> "Copy":
        """Read what `as_member` wrote."""
        purpose, entity, sequence, raw, evidence = json.loads(member)
        return Copy(
            purpose=purpose, entity=entity, sequence=sequence, raw=Iri(raw), evidence=[Iri(iri) for iri in evidence]
        )


def digest_of(command: Command, entity: str) -> str:
    """Digest what a row holds, whatever a purpose reads of it, and whether it came as CSV or as JSON."""
    values = json.loads(command.receipt["payload"], parse_int=str, parse_float=str)
    cells = {loose(column): value for column, value in values.items() if value not in ("", None)}
    identity: list[object] = [json.dumps(cells, sort_keys=True)]
    if not commands.OBSERVE.matches(command):
        identity += [entity, command.content["event"], command.content["time"]]
    elif command.receipt.get(WRITTEN, command.receipt["candidate"]) not in cells.values():
        # The row does not say what it is about, so another entity may have one just like it.
        identity.append(entity)
    return sha256(canonical(identity).encode()).hexdigest()[:32]


def distinct_rows(copies: Sequence[Copy], *, declared_at: Callable[[str], int]) -> list[list[Copy]]:
    """Group copies that have one digest into rows. Those of a row are in the order of their purposes' declaration."""
    rows: defaultdict[int, list[Copy]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for copy in sorted(copies, key=lambda copy: (declared_at(copy.purpose), copy.entity, copy.sequence)):
        rows[counts[copy.purpose]].append(copy)
        counts[copy.purpose] += 1
    return list(rows.values())


def further_statements(view: View, row: Sequence[Copy], *, about: Sequence[Iri]) -> list[str]:
    """State, of a row's last copy, its entities and the fields that only earlier copies have, as N-Triples."""
    *earlier, last = row
    lines = [f"<{last.raw}> <{expand('alg:concerns')}> <{entity}> .\n" for entity in about]
    if not earlier:
        return lines
    fields: dict[str, Scalar] = {}
    for copy in earlier:
        fields |= view.record(copy.raw).fields
    for name in view.record(last.raw).fields:
        fields.pop(name, None)
    if fields:
        text = "".join(f"<{last.raw}> field:{name} {literals.any_value(value)} ." for name, value in fields.items())
        lines += [f"{quad.triple} .\n" for quad in ox.parse(TURTLE_PREFIXES + text, ox.RdfFormat.TURTLE)]
    return lines
