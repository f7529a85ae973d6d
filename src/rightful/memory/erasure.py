"""What can be erased of memory: one branch, or an actor with all its branches."""

from collections.abc import Collection, Mapping

from rightful.ledger.erasure.targets import Erasable
from rightful.ledger.view import View
from rightful.memory.branches import MEMORY, actor_of


class _ActorsAndBranches(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the branch that a subject holds, known as `ACTOR/BRANCH`, and its actor."""
        if not subject.startswith(MEMORY):
            return {}
        branch = subject.removeprefix(MEMORY)
        actor = actor_of(branch)
        targets = {subject: [branch]}
        targets[MEMORY + actor] = [actor]
        return targets


ERASABLE: Erasable = _ActorsAndBranches()
