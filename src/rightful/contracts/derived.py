"""What follows from one of the contracts' entries: who took each step, and under which contract."""

from rightful.graph import turtle
from rightful.ledger.derived import Derived, Source
from rightful.provenance.activities import Activities, author_of

_UNDER_A_CONTRACT = ("bind", "executable")


def derive(source: Source) -> Derived:
    """Describe the transaction and the catalogue's steps.

    Anybody may ask what a principal is allowed, so that principal is not the agent of the answer.
    """
    contract = None
    if source.kind in _UNDER_A_CONTRACT:
        contract = turtle.first_link(source.turtle, "con:contract")
    activities = Activities(source, agent=author_of(source) or _issuer_of(source), plan=contract)
    for name, step in activities.stored.items():
        activities.associate(name, agent=turtle.text_on(step, "core:by"))
    return activities.derived


def _issuer_of(source: Source) -> str | None:
    """Name a contract's issuer. A refused issuance has none, since its signature may be anybody's."""
    if "Issuance1" not in turtle.minted_names(source.turtle):
        return None
    issuer: str = source.content["issuer"]
    return issuer
