"""Telling which raw data are the same row, so that a total counts it once.

Every version of every purpose keeps its own copy of a row, and `row_identity.py` says which row that is.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyoxigraph as ox

from rightful.algebra import records
from rightful.algebra.registry import case_subject
from rightful.algebra.row_identity import RowIdentity
from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.vocabulary import TURTLE_PREFIXES, expand
from rightful.ledger.command import canonical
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
    ordinal: int
    """Its number among identical rows."""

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
        purpose, entity, sequence, raw, evidence, ordinal = json.loads(member)
        return Copy(
            purpose=purpose,
            entity=entity,
            sequence=sequence,
            raw=Iri(raw),
            evidence=[Iri(iri) for iri in evidence],
            ordinal=ordinal,
        )


def distinct_rows(copies: Sequence[Copy], *, declared_at: Callable[[str], int]) -> list[list[Copy]]:
    """Group copies that have one digest into rows. Those of a row are in the order of their purposes' declaration."""
    rows: defaultdict[tuple[int, int], list[Copy]] = defaultdict(list)
    # One version can have an identity twice: for rows of two inputs that differ only in a credential, for one.
    counts: Counter[tuple[str, int]] = Counter()
    for copy in sorted(copies, key=lambda copy: (declared_at(copy.purpose), copy.entity, copy.sequence)):
        rows[copy.ordinal, counts[copy.purpose, copy.ordinal]].append(copy)
        counts[copy.purpose, copy.ordinal] += 1
    return list(rows.values())


def identity_statement(copy: Copy, digest: str) -> str:
    """State which row a copy is, as N-Triples."""
    return f'<{copy.raw}> <{expand("alg:row")}> "{RowIdentity(digest, copy.ordinal)}" .\n'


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
