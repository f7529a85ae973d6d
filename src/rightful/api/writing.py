"""The write path, with every module's handlers."""

from rightful import algebra
from rightful.api.store import Store
from rightful.ledger import approvals, withdrawals
from rightful.ledger.run import Handlers
from rightful.ledger.writer import Writer

HANDLERS: Handlers = {"retract": withdrawals.retract, "enrol": approvals.enrol, **algebra.HANDLERS}


class Writing(Store):
    def _writer(self, *, create: bool = False) -> Writer:
        writer: Writer | None = getattr(self._local, "writer", None)
        if writer is None:
            writer = self._local.writer = Writer(self._journal(create=create), HANDLERS)
        return writer
