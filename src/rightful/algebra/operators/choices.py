"""Which of some actions that exclude each other is the best match. Only that one goes on to the policy's checks.

The choice depends on the aggregate and not on what the policy then says. So when the best match is blocked, cooling
down or waiting for a person, no other takes its place. An action whose rule errs might be due, and still contends.
"""

from collections.abc import Callable
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.context import Context
from rightful.algebra.purposes.model import ActionType, Choice
from rightful.algebra.scope import Scope


class Ranking(NamedTuple):
    """The contenders of a choice, from the best match to the worst."""

    choice: Choice
    names: list[str]
    matches: dict[str, float]
    """The value of each contender's `match`. It is empty if the order of the choice alone decides."""

    def reason_to_pass_over(self, name: str) -> str | None:
        """Say why a contender is not the best match, or return None if it is."""
        best = self.names[0]
        if name == best:
            return None
        opening = f"In the choice {self.choice.name}, {best}"
        if not self.matches:
            return f"{opening} is listed first."
        if self.matches[best] == self.matches[name]:
            return f"{opening} matches as well, at {self.matches[best]:.12g}, and is listed first."
        return f"{opening} matches better: {self.matches[best]:.12g} against {self.matches[name]:.12g}."


def rank(scope: Scope, choice: Choice, *, is_eligible: Callable[[ActionType], bool]) -> Ranking:
    """Rank the eligible actions of a choice whose rule is not false. The result rests on all that the rules read.

    Raises:
        Refused: A contender's `match` errs or is no number, so nobody knows which is the best.
    """
    members = [scope.context.purpose.actions[name] for name in choice.names]
    eligible = [action for action in members if is_eligible(action)]
    conditions = scope.evaluate(*[action.when for action in eligible])
    contenders = [action for action, value in zip(eligible, conditions, strict=True) if value is not False]

    matches = {}
    for action in contenders:
        if action.match is not None:
            (value,) = scope.evaluate(action.match)
            matches[action.name] = scope.as_number(action.match, value)
    # Sorting is stable, so equal matches keep the order of the choice.
    names = sorted((action.name for action in contenders), key=lambda name: -matches.get(name, 0.0))
    return Ranking(choice=choice, names=names, matches=matches)


def rival_already_emitted(context: Context, action_type: ActionType) -> records.Action | None:
    """Return another action of the same choice that was emitted on the same signals, and still stands.

    An aggregate changes as it fades, which must not set off one rival after another. An action may still take back
    the rival that it `retracts`.
    """
    transaction = context.transaction
    newest = state.NEWEST_SIGNAL.iri(transaction)
    for name in context.purpose.choice_of[action_type.name].names:
        if name in (action_type.name, action_type.retracts) or state.signal_acted_on(name).iri(transaction) != newest:
            continue
        rival = state.latest_action(name).read(transaction)
        if rival is not None and state.undermined_action(name).iri(transaction) != rival.iri:
            return rival
    return None
