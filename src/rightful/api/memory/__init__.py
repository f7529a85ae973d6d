"""`ledger.memory(BRANCH)`."""

from rightful.api.memory.deciding import Deciding


class Memory(Deciding):
    """One branch of an actor's memory: `ACTOR/BRANCH`, or `ACTOR` for its main branch."""
