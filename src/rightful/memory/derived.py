"""What follows from one of memory's entries: who recorded it, and what its records rely on.

A revision matters to what rests on the revised belief, but not to what lies behind testimony. A path in SPARQL cannot
stop at a class of record, so the links along which it may go have a property of their own.
"""

from rightful.graph import turtle
from rightful.ledger.derived import Derived, Source
from rightful.memory.branches import MEMORY, actor_of
from rightful.provenance.activities import Activities, author_of


def derive(source: Source) -> Derived:
    """Describe the transaction, which is the doing of the actor or else of the steward who signed it."""
    actor = actor_of(source.subject.removeprefix(MEMORY))
    derived = Activities(source, agent=author_of(source) or actor).derived
    for line in source.turtle.split("\n"):
        grounds = turtle.grounds(source.transaction, line)
        if grounds and not line.startswith("<Testimony"):
            derived.lines.append(f"<{turtle.name_on(line)}> mem:reliesOn <{'>,<'.join(grounds)}> .\n")
    return derived
