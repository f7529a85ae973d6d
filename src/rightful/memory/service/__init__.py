"""`ledger.memory(BRANCH)`."""

from rightful.memory.service.deciding import Deciding
from rightful.memory.service.handing import Handing
from rightful.memory.service.searching import Searching
from rightful.memory.service.witnessing import Witnessing


class Memory(Deciding, Handing, Searching, Witnessing):
    """One branch of an actor's memory: `ACTOR/BRANCH`, or `ACTOR` for its main branch."""
