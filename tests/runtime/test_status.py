"""`status` counts the work that waits, and each count falls once that work is done."""

from support import ACT, READING, minute, purpose, reading
from support.alarms import tool, write_policy
from support.clocks import Clocked

WATCHED = purpose(
    events={"reading": READING, "quiet": {"silence": "reading", "for": "10m"}},
    evidence={"sample": {"of": "reading"}, "gap": {"of": "quiet"}},
    aggregate={"window": "1h"},
    actions={"page": ACT},
)


def waiting(ledger):
    status = ledger.status()
    return status.requests, status.due_timers, status.undelivered_actions, status.unconfirmed_attempts


def test_each_kind_of_waiting_work_is_counted_until_it_is_dealt_with(store, tmp_path):
    with Clocked(store, WATCHED) as site:
        ledger = site.ledger
        for entity in "ab":
            site.run([reading(0, 1)], at=0, entity=entity)
        assert waiting(ledger) == (0, 0, 0, 0)  # No policy has a tool for the actions.
        gate = ledger.gate(write_policy(tmp_path, page=tool(), close="ask", look="allow"))
        request = gate.decide("close", {}).request
        running = gate.decide("look", {})
        site.now = minute(11)
        assert waiting(ledger) == (1, 2, 2, 1)
        ledger.notifications.callback(lambda _: 1 / 0).send()
        assert ledger.status().undelivered_notifications == 1

        ledger.approvals.enrol("lead")
        ledger.approvals.deny(request, by="lead")
        gate.observe(running, "done")
        gate.observe(gate.decide("page", {"fridge": "a"}), "sent")
        assert waiting(ledger) == (0, 2, 1, 0)
        site.tick(at=500)
        assert waiting(ledger) == (0, 0, 0, 0)  # The other action has expired.

        status = ledger.status()
        assert status.undelivered_notifications == 0
        assert status.entries == len(list(ledger.session.journal().entries()))
        assert status.journal_bytes > 8192 and status.index_bytes == 0
        assert not (ledger.folder / "index").exists()
