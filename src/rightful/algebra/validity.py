"""How this module's records end, beside the ledger's withdrawals: they expire."""

from datetime import datetime

from rightful.algebra import records
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.provenance.validity import Rules

_Expiring = records.Evidence | records.Claim | records.AggregatedMeaning | records.Hold | records.Request


class _AlgebraRules(Rules):
    def valid_until(self, view: View, record: Record) -> datetime | None:
        """Return the time that a record states. An action states none, and lasts as long as its aggregate."""
        if isinstance(record, records.Action):
            return view.record(record.aggregate).valid_until
        if isinstance(record, _Expiring):
            return record.valid_until
        return None


RULES: Rules = _AlgebraRules()
