"""Prometheus metrics. A label is a route or an outcome, never a client's text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from rightful.client import Ledger


class Metrics:
    def __init__(self, ledger: Ledger) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Histogram("rightful_request_seconds", "Requests.", ["route", "status"], registry=registry)
        self.decisions = Counter("rightful_decisions", "This server's verdicts.", ["outcome"], registry=registry)
        for outcome in ("allow", "deny", "ask"):
            self.decisions.labels(outcome)
        entries = Gauge("rightful_journal_entries", "Entries in the journal, by any writer.", registry=registry)
        entries.set_function(lambda: ledger.session.journal().cut().size)
        waiting = Gauge("rightful_approvals_waiting", "Requests that wait for a person.", registry=registry)
        waiting.set_function(lambda: len(ledger.approvals.list()))

    def text(self) -> bytes:
        return generate_latest(self._registry)
