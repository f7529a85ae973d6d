"""Requests that wait for the gate's thread share a commit, and each gets its own answer."""

import asyncio
import threading
from contextlib import closing
from contextvars import ContextVar

import pytest
from support import records
from support.served import policy

from rightful import BadInput
from rightful.ledger import shared_commits
from rightful.web.service import Service, Settings


@pytest.fixture
def service(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(shared_commits, "OPEN_SECONDS", 60)
    ledger.session.journal(create=True)
    with closing(Service(ledger, Settings(policy=policy(tmp_path)))) as opened:
        yield opened


def test_each_request_keeps_its_context_and_its_error_and_a_cancelled_one_is_left_undone(service, ledger):
    caller = ContextVar("caller")
    all_waiting = threading.Event()

    def decide():
        assert shared_commits.is_sharing()
        return service.gate(caller.get(), "c").decide("get_order", {"id": "A1"})

    async def request(name):
        caller.set(name)
        return await service.run_decision(decide)

    async def serve():
        busy = asyncio.create_task(service.run_alone(lambda: all_waiting.wait(60)))
        tasks = [asyncio.create_task(request(name)) for name in ("ann", "", "gone", "bob")]
        await asyncio.sleep(0)
        tasks[2].cancel()
        await asyncio.wait([tasks[2]])
        all_waiting.set()
        await busy
        return await asyncio.gather(*tasks, return_exceptions=True)

    ann, nameless, _, bob = asyncio.run(serve())
    assert (ann.outcome, bob.outcome) == ("allow", "allow")
    assert isinstance(nameless, BadInput)
    assert [intent.principal for intent in records(ledger, "Intent")] == ["ann", "bob"]
