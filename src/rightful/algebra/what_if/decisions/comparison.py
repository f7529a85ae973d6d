"""Holding the actions of a dry run against a table of decisions.

Each decision is agreed or missed, and each action that the layout covers is agreed or extra.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize

from rightful.algebra import registry
from rightful.algebra.entity_iris import EntityFinder
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import Refused
from rightful.algebra.what_if.actions import ComparedAction
from rightful.algebra.what_if.comparison import Rerun
from rightful.algebra.what_if.decisions.instead import OtherOutcome, Outcomes
from rightful.algebra.what_if.decisions.layout import Layout
from rightful.algebra.what_if.decisions.matching import pair_times
from rightful.algebra.what_if.decisions.table import DecisionTable, TableDecision
from rightful.algebra.what_if.dry_run import UnappliedStep
from rightful.core.errors import BadInput, suggest
from rightful.core.spelling import loose
from rightful.core.times import show_duration
from rightful.ledger.view import View


@dataclass(frozen=True)
class AgreementCounts:
    """How far the purposes and the table agree.

    Attributes:
        agreed: How many decisions have an action that matches.
        missed: How many have none.
        extra: How many actions match no decision.
        agreement: `agreed` as a share of all three, from 0 to 1.
    """

    agreed: int
    missed: int
    extra: int
    agreement: float


@dataclass(frozen=True)
class MissedDecision:
    """A decision that no action matches.

    Attributes:
        decision: The decision.
        entity: The name of its entity, or None if the history has no such entity.
        is_declared: Whether any of the purposes has its action.
        instead: What the purposes did within the tolerance, or None if nothing came to them then.
        nearest_extra: The nearest extra of the same entity and action, however far away, if there is one.
    """

    decision: TableDecision
    entity: str | None
    is_declared: bool
    instead: OtherOutcome | None
    nearest_extra: ComparedAction | None


@dataclass(frozen=True)
class DecisionComparison:
    """The decisions of the system that is being replaced, against the actions of a dry run.

    Attributes:
        purpose: The version that was tried, as NAME@VERSION, or None if the history ran as it was.
        against: The version that it stood in for, or None.
        rows: How many rows were run.
        refused: How many of them the dry run could not evaluate.
        table: The name of the table's file.
        tolerance: How far apart a decision and its action may be, such as `5 min`.
        total: The counts for all actions together.
        by_action: The counts for each action, in order of name.
        misses: The decisions that no action matches, in order of time.
        extras: The actions that match no decision, in order of time.
        left_out: How many of the table's rows have each action that the layout's `only` leaves out.
        unapplied: The parts of the history that could not run again.
    """

    purpose: str | None
    against: str | None
    rows: int
    refused: int
    table: str
    tolerance: str
    total: AgreementCounts
    by_action: dict[str, AgreementCounts]
    misses: list[MissedDecision]
    extras: list[ComparedAction]
    left_out: dict[str, int]
    unapplied: list[UnappliedStep]

    @property
    def ok(self) -> bool:
        """Whether the two agree. After an erasure this is false, since nothing shows that the erased part would."""
        return not self.misses and not self.extras and all(step.kind != "erasure" for step in self.unapplied)


class _Call(NamedTuple):
    """All but the time that a decision and an action must share."""

    entity: str
    action: str
    arguments: tuple[Any, ...]


class _Entities:
    """Finds entities by any identifier that a row could have used."""

    def __init__(self, view: View, purposes: Iterable[Purpose]) -> None:
        self._view = view
        self._finders = [EntityFinder(view, purpose) for purpose in purposes if purpose.entity_iri]
        self.find = cache(self._find)

    def name_of(self, identifier: str) -> str:
        """Return the name of an identifier's entity, or else the identifier."""
        return self.find(identifier) or identifier

    def _find(self, identifier: str) -> str | None:
        # Another system may write an accent as part of its letter, or as a character of its own.
        for spelling in (identifier, normalize("NFC", identifier), normalize("NFD", identifier)):
            if entity := registry.resolve(self._view, spelling):
                return entity.name
        for finder in self._finders:
            with suppress(Refused):
                found = finder.find(identifier)
                if found.is_registered:
                    survivor = registry.resolve(self._view, found.name)
                    return survivor.name if survivor else found.name
        return None


def compare_decisions(table: DecisionTable, rerun: Rerun) -> DecisionComparison:
    """Match a table's decisions with the actions of a dry run, whose journal is still open."""
    layout = table.layout
    view = View(rerun.journal)
    purposes = _compared_purposes(view, layout, keys=registry.purpose_keys(rerun.journal))
    declared = {name for purpose in purposes for name in purpose.actions}
    decisions = _spelt_as_declared(table.decisions, declared)
    _check_only(layout, known=declared | {decision.action for decision in decisions})
    # The dry run's records go with its journal, so their ids would name nothing.
    actions = [
        replace(action, id=None)
        for action in rerun.result.actions
        if layout.compares_purpose(action.purpose) and layout.compares_action(action.action)
    ]

    entities = _Entities(view, purposes)
    missed, extras = _unmatched(decisions, actions, layout=layout, entities=entities)
    missed_entities = {entities.name_of(decision.entity) for decision in missed}
    outcomes = Outcomes(rerun.journal, layout, entities=missed_entities, name_of=entities.name_of)
    by_action = _counts_by_action(decisions, missed=missed, extras=extras)
    return DecisionComparison(
        purpose=rerun.tried,
        against=rerun.replaced,
        rows=rerun.result.rows,
        refused=rerun.result.refused,
        table=table.file,
        tolerance=show_duration(layout.tolerance or timedelta(0)),
        total=_counts(decisions=len(decisions), missed=len(missed), extra=len(extras)),
        by_action=by_action,
        misses=_explain(missed, extras=extras, declared=declared, entities=entities, outcomes=outcomes),
        extras=extras,
        left_out=table.left_out,
        unapplied=rerun.result.unapplied,
    )


def _compared_purposes(view: View, layout: Layout, *, keys: list[str]) -> list[Purpose]:
    purposes = [registry.declared(view, key) for key in keys if layout.compares_purpose(key)]
    if layout.purpose and not purposes:
        message = f"The layout's `purpose` is {layout.purpose}, and the baseline has only {', '.join(keys)}."
        raise BadInput("unknown-purpose", f"{message} Mend the layout, and save the baseline again.")
    return purposes


def _check_only(layout: Layout, known: set[str]) -> None:
    """Refuse a misspelt name under `only`, which would hide its action's differences."""
    for name in layout.only:
        if loose(name) not in map(loose, known):
            message = f"The layout's `only` has {name!r}, which neither the table nor a purpose has."
            raise BadInput("unknown-action", f"{message}{suggest(name, sorted(known))} Save the baseline again.")


def _spelt_as_declared(decisions: Iterable[TableDecision], declared: set[str]) -> list[TableDecision]:
    """Take `Call Customer` for `call-customer`, as is done with the names of columns."""
    by_loose_form = {loose(name): name for name in sorted(declared)}
    spelt = []
    for decision in decisions:
        name = decision.action
        if name not in declared:
            name = by_loose_form.get(loose(name), name)
        spelt.append(replace(decision, action=name))
    return spelt


def _unmatched(
    decisions: Iterable[TableDecision], actions: Iterable[ComparedAction], *, layout: Layout, entities: _Entities
) -> tuple[list[TableDecision], list[ComparedAction]]:
    """Return the decisions and the actions that the best matching leaves over, each in order of time."""

    def call_of(item: TableDecision | ComparedAction) -> _Call:
        arguments = tuple(item.arguments.get(name) for name in layout.arguments)
        return _Call(entity=entities.name_of(item.entity), action=item.action, arguments=arguments)

    decisions_by_call: dict[_Call, list[TableDecision]] = defaultdict(list)
    for decision in sorted(decisions, key=lambda decision: decision.time):
        decisions_by_call[call_of(decision)].append(decision)
    actions_by_call: dict[_Call, list[ComparedAction]] = defaultdict(list)
    for action in sorted(actions, key=lambda action: action.time):
        actions_by_call[call_of(action)].append(action)

    missed = []
    extras = []
    for call in list(decisions_by_call | actions_by_call):
        decided = decisions_by_call[call]
        emitted = actions_by_call[call]
        decided_times = [decision.time for decision in decided]
        emitted_times = [action.time for action in emitted]
        partners = dict(pair_times(decided_times, emitted_times, layout.tolerance or timedelta(0)))
        taken = set(partners.values())
        missed += [decision for position, decision in enumerate(decided) if position not in partners]
        extras += [action for position, action in enumerate(emitted) if position not in taken]
    missed.sort(key=lambda decision: (decision.time, decision.line))
    extras.sort(key=lambda action: (action.time, action.entity, action.action))
    return missed, extras


def _explain(
    missed: Iterable[TableDecision],
    *,
    extras: Iterable[ComparedAction],
    declared: set[str],
    entities: _Entities,
    outcomes: Outcomes,
) -> list[MissedDecision]:
    alike_extras: dict[tuple[str, str], list[ComparedAction]] = defaultdict(list)
    for action in extras:
        alike_extras[entities.name_of(action.entity), action.action].append(action)
    misses = []
    for decision in missed:
        entity = entities.name_of(decision.entity)
        miss = MissedDecision(
            decision=decision,
            entity=entities.find(decision.entity),
            is_declared=decision.action in declared,
            instead=outcomes.instead_of(decision.action, entity=entity, time=decision.time),
            nearest_extra=_nearest(alike_extras[entity, decision.action], decision.time),
        )
        misses.append(miss)
    return misses


def _nearest(actions: Sequence[ComparedAction], time: datetime) -> ComparedAction | None:
    """Find the action that is nearest to a time, among some that are in order."""
    position = bisect_left(actions, time, key=lambda action: action.time)
    neighbours = actions[max(position - 1, 0) : position + 1]
    return min(neighbours, key=lambda action: abs(action.time - time), default=None)


def _counts_by_action(
    decisions: Iterable[TableDecision], *, missed: Iterable[TableDecision], extras: Iterable[ComparedAction]
) -> dict[str, AgreementCounts]:
    decided = Counter(decision.action for decision in decisions)
    misses = Counter(decision.action for decision in missed)
    extra = Counter(action.action for action in extras)
    return {
        name: _counts(decisions=decided[name], missed=misses[name], extra=extra[name])
        for name in sorted({*decided, *extra})
    }


def _counts(*, decisions: int, missed: int, extra: int) -> AgreementCounts:
    agreed = decisions - missed
    return AgreementCounts(agreed=agreed, missed=missed, extra=extra, agreement=agreed / (decisions + extra))
