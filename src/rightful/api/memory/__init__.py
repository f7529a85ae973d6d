"""`ledger.memory(BRANCH)`."""

from rightful.api.memory.deciding import Deciding
from rightful.api.memory.handing import Handing
from rightful.api.memory.searching import Searching
from rightful.api.memory.witnessing import Witnessing


class Memory(Deciding, Handing, Searching, Witnessing):
    """One branch of an actor's memory: `ACTOR/BRANCH`, or `ACTOR` for its main branch."""
