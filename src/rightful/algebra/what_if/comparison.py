"""What another version of a purpose would have done. Memory grows with the actions, and not with the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal, TypeAlias

from rightful.algebra.service import PurposeLike, as_purpose
from rightful.algebra.what_if.actions import ComparedAction, emitted_actions
from rightful.algebra.what_if.dry_run import UnappliedStep, rehearse
from rightful.algebra.what_if.history import Step, steps
from rightful.algebra.what_if.substitution import Substitution
from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.ledger.session import Session

_Key: TypeAlias = tuple[datetime, str, str, str, int]
_PROGRESS_STEPS = 256


@dataclass(frozen=True)
class ActionDifference:
    """An action that was `added` has no `before`, and one that was `dropped` has no `after`."""

    change: Literal["added", "dropped", "changed"]
    before: ComparedAction | None
    after: ComparedAction | None


@dataclass(frozen=True)
class ActionComparison:
    """The recorded actions against those of a new run, in which `purpose`, if any, stood in for `against`.

    `differences` are in order of time. Of all the `rows`, the new run could not evaluate those `refused`.
    """

    purpose: str | None
    against: str | None
    rows: int
    refused: int
    unchanged: int
    differences: list[ActionDifference]
    unapplied: list[UnappliedStep]

    @property
    def ok(self) -> bool:
        """After an erasure, some of the history cannot be compared, so nothing shows that it agrees."""
        return not self.differences and all(each.kind != "erasure" for each in self.unapplied)


def what_if(
    session: Session, purpose: PurposeLike, *, against: str | None = None, progress: Progress | None = None
) -> ActionComparison:
    """The actions, of any purpose, that this version would have added, dropped or changed. Nothing is written.

    It replaces the version `against`: by default the latest of its name that rows or an arrow have fed.
    """
    journal = session.journal()
    with journal.reading():
        history, last = partial(steps, journal), journal.last_position()
        return compare(history, emitted_actions(journal), last, purpose, against, progress)


def compare(
    history: Callable[[], Iterable[Step]],
    recorded: Iterable[ComparedAction],
    last_position: int,
    purpose: PurposeLike | None,
    against: str | None,
    progress: Progress | None,
) -> ActionComparison:
    if purpose is None and against is not None:
        raise BadInput("no-purpose", "--against names the version to replace. Give its replacement with --with.")
    new = None if purpose is None else as_purpose(purpose)
    change = Substitution(history(), new, against) if new else None
    try:
        result = rehearse(reporting(change.apply(history()) if change else history(), last_position, progress))
    except BadInput as error:
        if not (new and change):
            raise
        misfit = f"the arrow {error.fields['arrow']}" if error.code == "bad-arrow" else "the history"
        message = f"In place of {change.replaced}, {new.key} does not fit {misfit}: {error}"
        raise BadInput(error.code, message, **error.fields) from None
    before, after = _ranked(recorded), _ranked(replace(act, id=None) for act in result.acts)
    pairs = [(before.get(key), after.get(key)) for key in sorted(before | after)]
    differences = [
        ActionDifference("changed" if old and now else "dropped" if old else "added", old, now)
        for old, now in pairs
        if old != now
    ]
    key, replaced = (new.key, change.replaced) if new and change else (None, None)
    unchanged = len(pairs) - len(differences)
    return ActionComparison(key, replaced, result.rows, result.refused, unchanged, differences, result.unapplied)


def reporting(history: Iterable[Step], last_position: int, progress: Progress | None) -> Iterator[Step]:
    for count, step in enumerate(history):
        if progress and count % _PROGRESS_STEPS == 0:
            progress(step["position"], last_position)
        yield step
    if progress:
        progress(last_position, last_position)


def _ranked(found: Iterable[ComparedAction]) -> dict[_Key, ComparedAction]:
    """The same action may be emitted twice at one time, so its rank among those is part of its key."""
    ranked, seen = {}, Counter[tuple[datetime, str, str, str]]()
    for act in found:
        key = act.time, act.purpose, act.entity, act.action
        seen[key] += 1
        ranked[*key, seen[key]] = act
    return ranked
