"""What follows from one of the harness's entries: a step of a conversation, or the import of a transcript."""

from rightful.graph import turtle
from rightful.ledger.derived import Derived, Source
from rightful.provenance.activities import Activities


def derive(source: Source) -> Derived:
    """Describe the transaction and its step.

    A recorded run and its calls happened elsewhere, under a plan that no log names. So only their import is described.
    """
    sender = turtle.text_on(source.turtle.partition("\n")[0], "core:by")
    activities = Activities(source, agent=sender)
    for name in activities.stored:
        if name.startswith("HarnessStep"):
            activities.associate(name)
        elif name.startswith("RecordedRun"):
            activities.link_to_transaction(name, "har:importedBy")
    return activities.derived
