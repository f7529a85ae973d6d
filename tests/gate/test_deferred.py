"""A call whose function returns a future or a stream ends when that does."""

import asyncio
from concurrent.futures import Future

import pytest
from support.gates import outcome, run, said

from rightful import Stopped

POLICY = """
evidence: {account: {from: get_account, key: id}}
tools:
  get_account: allow
  pay: {mode: allow, needs: {account: id}}
  rows: {mode: allow, show: '"private" not in result'}
  wipe: {mode: allow, after: [pay]}
"""


@pytest.fixture
def gate(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_account", {"balance": 40}, id="A")
    return gate


def is_in_progress(gate):
    return "in progress" in said(gate, "pay", id="A")


@pytest.mark.parametrize("fails", [False, True])
def test_a_future_of_a_thread(gate, fails):
    work = Future()
    ended = gate.guard(lambda id: work, name="pay")("A")
    assert is_in_progress(gate)
    if fails:
        work.set_exception(OSError("down"))
        assert isinstance(ended.exception(), OSError)
    else:
        work.set_result("paid")
        assert ended.result() == "paid"
    assert not is_in_progress(gate)
    assert outcome(gate, "wipe") == ("deny" if fails else "allow")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_future_of_an_event_loop(gate, is_async):
    async def main():
        work = asyncio.get_running_loop().create_future()

        async def pay(id):
            return work

        ended = await gate.guard(pay)("A") if is_async else gate.guard(lambda id: work, name="pay")("A")
        assert is_in_progress(gate)
        work.set_result("paid")
        assert await ended == "paid"

    asyncio.run(main())
    assert not is_in_progress(gate)


def test_a_stream_has_not_succeeded_until_it_has_ended(gate):
    stream = gate.guard(lambda id: (digit for digit in "12"), name="pay")("A")
    assert next(stream) == "1"
    assert is_in_progress(gate)
    assert list(stream) == ["2"]
    assert outcome(gate, "wipe") == "allow"


def test_an_async_stream_that_raises_has_failed(gate):
    async def chunks():
        yield 1
        raise OSError("full")

    async def drain():
        return [chunk async for chunk in gate.guard(lambda id: chunks(), name="pay")("A")]

    with pytest.raises(OSError, match="full"):
        asyncio.run(drain())
    assert (is_in_progress(gate), outcome(gate, "wipe")) == (False, "deny")


def test_no_item_is_shown_before_the_whole_has_passed(gate):
    rows = gate.guard(lambda names: (name for name in names), name="rows")
    assert list(rows(["open"])) == ["open"]
    with pytest.raises(Stopped, match="withheld"):
        next(rows(["open", "private"]))
