"""Counts the beliefs that need review on many branches at once.

Forks share most of their beliefs. So a belief is judged again only on a branch that differs in something which its
standing depends on: a retirement among its grounds, the current version of one, or an ancestor's erasure.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.ledger.session import Session
from rightful.memory import records
from rightful.memory.branches import Branch
from rightful.memory.service.freshness import CheckReader
from rightful.memory.validity import records_behind, standing


class _Cone(NamedTuple):
    """What a branch could see differently of one belief's grounds."""

    records: frozenset[str]
    belief_keys: list[tuple[str, str]]
    has_agreement: bool


def count_to_review(session: Session, branch_names: Iterable[str]) -> dict[str, int]:
    """Count, for each branch, what `current_beliefs` would mark for review. Write any new finding on a check."""
    reader = CheckReader(session)
    counter = _ReviewCounter()
    with session.journal().reading():
        view = session.view()
        counts = {name: counter.count(reader.branch(view, name)) for name in branch_names}
    reader.record_if_possible()
    return counts


class _ReviewCounter:
    """Remembers, for one moment of the store, how each belief stood in each of the circumstances that were met."""

    def __init__(self) -> None:
        self._cones: dict[Iri, _Cone | None] = {}
        self._is_sound: dict[Hashable, bool] = {}

    def count(self, branch: Branch) -> int:
        """Count the beliefs of one branch that need review."""
        beliefs = branch.all_latest(records.Belief)
        retired = {withdrawn for (withdrawn,) in branch.all_latest(records.Retirement)}
        agreements = frozenset(branch.all_latest(records.Relationship).values())
        count = 0
        for iri in beliefs.values():
            cone = self._cone_of(branch, iri)
            if cone is None:
                continue
            circumstances = (
                iri,
                cone.records & retired,
                tuple(beliefs.get(key) for key in cone.belief_keys),
                agreements if cone.has_agreement else None,
                branch.name if branch.erased else None,
            )
            if circumstances not in self._is_sound:
                self._is_sound[circumstances] = standing(branch, branch.view.record(iri)).sound
            if not self._is_sound[circumstances]:
                count += 1
        return count

    def _cone_of(self, branch: Branch, iri: Iri[records.Belief]) -> _Cone | None:
        """Read a belief's grounds, once. An erased belief is not listed, and gives None."""
        if iri not in self._cones:
            belief = branch.view.record(iri)
            self._cones[iri] = None if belief.erased else _read_cone(branch, belief)
        return self._cones[iri]


def _read_cone(branch: Branch, belief: records.Belief) -> _Cone:
    grounds = records_behind(branch.view, belief)
    return _Cone(
        records=frozenset(ground.iri for ground in grounds),
        belief_keys=[(ground.topic, ground.scope) for ground in grounds if isinstance(ground, records.Belief)],
        has_agreement=any(isinstance(ground, records.Relationship) for ground in grounds),
    )
