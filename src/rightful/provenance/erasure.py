"""What can be erased of core's: a load's name, with all its versions."""

from collections.abc import Collection, Mapping

from rightful.ledger.erasure.targets import Erasable
from rightful.ledger.loads.commands import LOAD_PREFIX
from rightful.ledger.view import View


class _Loads(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the load that a subject holds, which is also known by its name."""
        if not subject.startswith(LOAD_PREFIX):
            return {}
        return {subject: [subject.removeprefix(LOAD_PREFIX)]}


ERASABLE: Erasable = _Loads()
