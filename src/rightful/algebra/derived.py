"""What follows from one of the algebra's entries: the agent, the plan and the time of each operator."""

from rightful.algebra import commands
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.ledger.derived import Derived, Source
from rightful.provenance.activities import Activities, author_of

_DECLARING = (commands.DECLARE.name, commands.SUBSCRIBE.name)
"""These commands are about a purpose, and do not follow it."""


def derive(source: Source) -> Derived:
    """Describe the transaction and its operators. The software runs those, even after a person's answer."""
    activities = Activities(source, agent=author_of(source), plan=_purpose_of(source))
    for name in activities.stored:
        activities.associate(name, add_time=True)
    return activities.derived


def _purpose_of(source: Source) -> str | None:
    if source.kind in _DECLARING:
        return None
    if purpose := turtle.first_link(source.turtle, "alg:purpose"):
        return purpose
    # An answer that sets no operator off names only its request.
    if request := turtle.first_link(source.turtle, "core:answers"):
        return turtle.first_link(source.turtle_of(Iri(request).transaction), "alg:purpose")
    return None
