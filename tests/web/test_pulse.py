"""What an open page asks for: whether the store has changed, and how many requests wait."""

import random
from datetime import UTC, datetime, timedelta

from support import purpose, reading
from support.served import bearer, client, policy

from rightful import Ledger
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.tally import WaitingTally

AS_BROWSER = {"Accept": "text/html"}


class Clock:
    now = datetime(2026, 3, 2, tzinfo=UTC)

    def __call__(self):
        return self.now


def test_the_tally_is_that_of_the_list_whatever_happens(tmp_path):
    chance = random.Random(5)
    clock = Clock()
    rules = purpose(actions={"stop": {"when": "?x > 0", "approval": "operator"}})
    with Ledger(tmp_path / "store", clock=clock) as ledger:
        ledger.approvals.enrol(roles=["operator", "eraser"])
        tally = WaitingTally(ledger.session)
        counts = set()
        for step in range(40):
            name = f"n{chance.randrange(4)}"
            waiting = ledger.approvals.list()
            if step == 28:
                ledger.erase("gate/n0", "Asked for.", confirm=True)
            elif step % 5 in (0, 1):
                ledger.gate(policy(tmp_path), principal="bot", conversation=name).decide("close_account", {"id": step})
            elif step % 5 == 2:
                # Some rows jump so far ahead that the entity's own clock ends its request.
                ledger.run(rules, [reading(step * 200, chance.choice([-9, 9]))], entity=name)
            elif waiting and chance.random() < 0.3:
                ledger.approvals.deny(chance.choice(waiting).id)
            else:
                clock.now += timedelta(hours=chance.choice([1, 12]))
            listed = {(request.id, request.time, request.expires) for request in ledger.approvals.list()}
            for follower in (tally, WaitingTally(ledger.session)):
                assert {request[:3] for request in follower.listed()} == listed, step
            counts.add(tally.count())
        assert len(counts) > 4


def test_the_pulse_follows_other_writers_and_time_and_reads_only_what_moved(tmp_path, monkeypatch):
    clock = Clock()
    with Ledger(tmp_path / "store", clock=clock) as ledger, Ledger(tmp_path / "store", clock=clock) as other:
        for name in ("a", "b"):
            other.gate(policy(tmp_path), create=True, conversation=name).decide("close_account", {"id": "A1"})
        web = client(ledger)
        first = web.get("/live").json()
        assert first["waiting"] == 2
        for address in ("/entities", "/nowhere"):
            assert "<title>(2) " in web.get(address, headers=AS_BROWSER).text

        read, read_request = [], life_cycle.read_request
        other.gate(policy(tmp_path), conversation="c").decide("get_order", {"id": "A1"})
        monkeypatch.setattr(life_cycle, "read_request", lambda *given: read.append(given) or read_request(*given))
        second = web.get("/live").json()
        assert second == web.get("/live").json() != first
        clock.now += timedelta(days=30)
        third = web.get("/live").json()
        assert (third["waiting"], read) == (0, [])
        assert third["marker"] != second["marker"]


def test_only_a_reader_learns_the_count(ledger, tmp_path):
    ledger.gate(policy(tmp_path), create=True).decide("close_account", {"id": "A1"})
    web = client(ledger)
    for token, status in [(ledger.tokens.create("bot", "agent"), 403), ("none", 401)]:
        reply = web.get("/live", headers=bearer(token) | AS_BROWSER)
        assert (reply.status_code, "(1)" in reply.text.partition("</title>")[0]) == (status, False)
        assert 'data-count="1"' not in reply.text
