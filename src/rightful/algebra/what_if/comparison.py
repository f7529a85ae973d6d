"""Comparing the recorded actions with those of a dry run. Memory grows with the actions, and not with the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from rightful.algebra.service import PurposeLike, as_purpose
from rightful.algebra.what_if.actions import ComparedAction, emitted_actions
from rightful.algebra.what_if.dry_run import DryRunResult, UnappliedStep, dry_run
from rightful.algebra.what_if.history import read_history, with_progress
from rightful.algebra.what_if.steps import Step
from rightful.algebra.what_if.substitution import Substitution
from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.journal.journal import Journal
from rightful.ledger.session import Session


@dataclass(frozen=True)
class ActionDifference:
    """An action on which the record and a dry run disagree.

    Attributes:
        change: Whether the dry run `added` it, `dropped` it, or `changed` its arguments, confidence or approval.
        before: The action as it was recorded. One that was added has none.
        after: The action as the dry run emitted it. One that was dropped has none.
    """

    change: Literal["added", "dropped", "changed"]
    before: ComparedAction | None
    after: ComparedAction | None


@dataclass(frozen=True)
class ActionComparison:
    """The recorded actions, against those of a dry run of the same history.

    Attributes:
        purpose: The version that was tried, as NAME@VERSION, or None if the history ran as it was.
        against: The version that it stood in for, or None.
        rows: How many rows were run.
        refused: How many of them the dry run could not evaluate.
        unchanged: How many actions are the same in both.
        differences: The other actions, in order of time.
        unapplied: The parts of the history that could not run again.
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
        """Whether the two agree. After an erasure this is false, since nothing shows that the erased part would."""
        return not self.differences and all(step.kind != "erasure" for step in self.unapplied)


class Recording(NamedTuple):
    """A history and the actions that came of it, from a store or from a baseline."""

    read_steps: Callable[[], Iterable[Step]]
    """Reads the history from its start. It may be called several times, but one reading ends before the next begins."""
    actions: Iterable[ComparedAction]
    last_position: int


class Rerun(NamedTuple):
    """A history that has run again."""

    result: DryRunResult
    journal: Journal
    tried: str | None
    """The version that stood in for another, if one did."""
    replaced: str | None


class _ActionKey(NamedTuple):
    """What makes an action of the dry run the counterpart of a recorded one."""

    time: datetime
    purpose: str
    entity: str
    action: str
    rank: int = 0
    """The same action may be emitted twice at one time."""


def what_if(
    session: Session, purpose: PurposeLike, *, against: str | None = None, progress: Progress | None = None
) -> ActionComparison:
    """Find the actions, of any purpose, that a version would have added, dropped or changed. Nothing is written.

    `Ledger.what_if` describes the arguments.
    """
    purpose = as_purpose(purpose)
    journal = session.journal()
    with journal.reading():
        recording = Recording(
            read_steps=lambda: read_history(journal, tried=purpose),
            actions=emitted_actions(journal),
            last_position=journal.last_position(),
        )
        with run_again(recording, purpose, against=against, progress=progress) as rerun:
            return compare_actions(recording.actions, rerun)


@contextmanager
def run_again(
    recording: Recording, purpose: PurposeLike | None, *, against: str | None, progress: Progress | None
) -> Iterator[Rerun]:
    """Run a history again, with `purpose` in place of `against` if it is given."""
    if purpose is None:
        if against is not None:
            raise BadInput("no-purpose", "--against names the version to replace. Give its replacement with --with.")
        with dry_run(with_progress(recording.read_steps(), recording.last_position, progress)) as (result, journal):
            yield Rerun(result=result, journal=journal, tried=None, replaced=None)
        return

    purpose = as_purpose(purpose)
    substitution = Substitution(recording.read_steps, purpose, against)
    steps = with_progress(substitution.steps(), recording.last_position, progress)
    with ExitStack() as stack:
        try:
            result, journal = stack.enter_context(dry_run(steps))
        except BadInput as error:
            raise _does_not_fit(error, tried=purpose.key, replaced=substitution.replaced) from None
        yield Rerun(result=result, journal=journal, tried=purpose.key, replaced=substitution.replaced)


def _does_not_fit(error: BadInput, *, tried: str, replaced: str) -> BadInput:
    misfit = "the history"
    if error.code == "bad-arrow":
        misfit = f"the arrow {error.fields['arrow']}"
    return BadInput(error.code, f"In place of {replaced}, {tried} does not fit {misfit}: {error}", **error.fields)


def compare_actions(recorded: Iterable[ComparedAction], rerun: Rerun) -> ActionComparison:
    """Find how the actions of a dry run differ from the recorded ones."""
    result = rerun.result
    before_by_key = _by_key(recorded)
    # The dry run's records went with its journal, so their ids would name nothing.
    after_by_key = _by_key(replace(action, id=None) for action in result.actions)
    differences = []
    unchanged = 0
    for key in sorted(before_by_key | after_by_key):
        before = before_by_key.get(key)
        after = after_by_key.get(key)
        if before == after:
            unchanged += 1
        elif before is None:
            differences.append(ActionDifference("added", before=None, after=after))
        elif after is None:
            differences.append(ActionDifference("dropped", before=before, after=None))
        else:
            differences.append(ActionDifference("changed", before=before, after=after))
    return ActionComparison(
        purpose=rerun.tried,
        against=rerun.replaced,
        rows=result.rows,
        refused=result.refused,
        unchanged=unchanged,
        differences=differences,
        unapplied=result.unapplied,
    )


def _by_key(actions: Iterable[ComparedAction]) -> dict[_ActionKey, ComparedAction]:
    by_key = {}
    ranks = Counter[_ActionKey]()
    for action in actions:
        unranked = _ActionKey(time=action.time, purpose=action.purpose, entity=action.entity, action=action.action)
        ranks[unranked] += 1
        by_key[unranked._replace(rank=ranks[unranked])] = action
    return by_key
