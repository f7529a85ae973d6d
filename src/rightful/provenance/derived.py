"""What follows from one of core's entries: a load, a retraction, an erasure, an enrolment or a token."""

from rightful.ledger.derived import Derived, Source
from rightful.provenance.activities import Activities, author_of


def derive(source: Source) -> Derived:
    """Describe the transaction. No command says who enrolled a signer or made a token, so those have the software."""
    return Activities(source, agent=author_of(source)).derived
