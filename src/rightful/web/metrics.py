"""Prometheus metrics. A label is a route or an outcome, never a client's text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from rightful.client import Ledger
from rightful.provenance.approvals.tally import WaitingTally


class Metrics:
    """The metrics of one server. They have their own registry, so that one process can hold several servers."""

    def __init__(self, ledger: Ledger, tally: WaitingTally) -> None:
        registry = CollectorRegistry()
        self._registry = registry
        self.requests = Histogram("rightful_request_seconds", "Requests.", ["route", "status"], registry=registry)
        self.decisions = Counter("rightful_decisions", "This server's verdicts.", ["outcome"], registry=registry)
        # An outcome that has not happened yet is reported as zero, and not left out.
        for outcome in ("allow", "deny", "ask"):
            self.decisions.labels(outcome)

        # These are read from the store each time that the metrics are asked for.
        entries = Gauge("rightful_journal_entries", "Entries in the journal, by any writer.", registry=registry)
        entries.set_function(lambda: ledger.session.journal().cut().size)
        waiting = Gauge("rightful_approvals_waiting", "Requests that wait for a person.", registry=registry)
        waiting.set_function(tally.count)
        failing = Gauge("rightful_notifications_failing", "Failed notifications of those requests.", registry=registry)
        notifications = ledger.notifications
        failing.set_function(lambda: len(notifications.failing()))

    def text(self) -> bytes:
        """Write the metrics in Prometheus's text format. This reads the store."""
        return generate_latest(self._registry)
