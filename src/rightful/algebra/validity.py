"""How this module's records end, beside the ledger's withdrawals: they expire."""

from datetime import datetime

from rightful.algebra import records
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.provenance.validity import Rules


class _AlgebraRules(Rules):
    def valid_until(self, view: View, record: Record) -> datetime | None:
        """Return the time that a record states. An action states none, and lasts as long as its aggregate."""
        if isinstance(record, records.Action):
            return view.record(record.aggregate).valid_until
        stated = record.properties.get("alg:validUntil")
        if isinstance(stated, datetime):
            return stated
        return None


RULES: Rules = _AlgebraRules()
