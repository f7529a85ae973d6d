"""Which revision of each module's logic decides new entries. No old logic is kept.

A replay decides an entry again only if today's revision decided it, and takes every other entry as it is stored.

Raise a module's `revision`, in `core/modules.py`, when a command that the last release stored would now give other
records, leave other live state, read other subjects or be refused. Other wording in a record counts. If the change is
in code that several modules run, such as the contracts' authorization that the gate also asks, raise each of them. A
new kind of command needs no new revision, and neither does a new key whose default changes nothing. One raise covers a
whole release.

`tests/formats/test_revisions.py` replays a frozen store of each current revision, and so fails if a number should have
been raised and was not. After raising one, freeze its store with `tests/formats/make_sample.py`.
"""

from dataclasses import dataclass

from rightful.core.modules import MODULES
from rightful.ledger.command import FIRST_REVISION
from rightful.ledger.transaction import Handler, Transaction

REVISIONS = {module.name: module.revision for module in MODULES}


@dataclass(frozen=True)
class ModuleHandler:
    """A handler, with the name of the module whose logic it is."""

    module: str
    decide: Handler

    def __call__(self, transaction: Transaction) -> None:
        self.decide(transaction)


def revision_of(handler: Handler) -> int:
    """Return the revision of a handler's logic. One that belongs to no module has only a first."""
    if isinstance(handler, ModuleHandler):
        return REVISIONS[handler.module]
    return FIRST_REVISION
