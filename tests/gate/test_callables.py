"""The decorator takes whatever people use as a tool."""

import asyncio
import inspect
import itertools
from functools import partial, wraps
from typing import Annotated, get_type_hints

import pytest
from pydantic import AfterValidator, Field, validate_call
from support.gates import outcome

from rightful import Stopped

POLICY = """
evidence: {row: {from: rows}}
tools:
  pay: {mode: allow, rules: {small: args.amount <= 10}}
  Pay: {mode: allow, rules: {small: args.amount <= 10}}
  sort: {mode: allow, once: true}
  rows: allow
  backup: allow
  wipe: {mode: allow, after: [backup]}
  count: {mode: allow, needs: {row: }, rules: {two: len(row) == 2}}
"""


@pytest.fixture
def gate(desk):
    return desk.gate(POLICY)


def finished(result):
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def pay_from(client, amount: "int", currency: str = "EUR"):
    """Pay."""
    return amount


def tools_of(gate):
    class Bound:
        def pay(self, amount: int):
            """Pay."""
            return amount

    class ClassBelow:
        @classmethod
        @gate.guard
        def pay(cls, amount: int):
            """Pay."""
            return amount

    class ClassAbove:
        @gate.guard
        @classmethod
        def pay(cls, amount: int):
            """Pay."""
            return amount

    class StaticAbove:
        @gate.guard
        @staticmethod
        def pay(amount: int):
            """Pay."""
            return amount

    class Pay:
        async def __call__(self, amount: int):
            """Pay."""
            return amount

    def pay(amount: int, *, client):
        """Pay."""
        return amount

    yield from (ClassBelow.pay, ClassAbove.pay, ClassAbove().pay, StaticAbove().pay)
    yield from map(gate.guard, [Bound().pay, Pay(), partial(Pay()), partial(pay, client=object())])
    yield gate.guard(partial(pay_from, object()), name="pay")


def test_each_kind_of_callable_is_judged_by_its_own_arguments(gate):
    for tool in tools_of(gate):
        assert (finished(tool(10)), tool.__doc__, get_type_hints(tool)["amount"]) == (10, "Pay.", int)
        assert next(iter(inspect.signature(tool).parameters)) == "amount"
        for amount in (11, "5"):
            with pytest.raises(Stopped):
                finished(tool(amount=amount))


def test_a_partials_definition_is_the_same_guarded_or_not_and_follows_its_docstring(gate):
    def undocumented(client, amount: "int", currency: str = "EUR"): ...

    undocumented.__name__ = pay_from.__name__
    tool = partial(pay_from, None)
    assert gate.definition(gate.guard(tool, name="pay")) == gate.definition(tool)
    assert gate.definition(tool) != gate.definition(partial(undocumented, None))


def test_an_argument_that_is_only_called_cls_is_judged(gate):
    sort = gate.guard(lambda cls: cls, name="sort")
    assert [sort("first"), sort("second")] == ["first", "second"]


def test_a_fields_default_is_judged_and_is_what_the_function_gets(gate):
    amounts = itertools.count(9)

    @validate_call
    def by_factory(amount: int = Field(default_factory=lambda: next(amounts))):
        return amount

    @validate_call
    def annotated(amount: Annotated[int, Field(default=11)]):
        return amount

    def unvalidated(amount: int = Field(5, description="In euros."), note: str = Field(None)):
        return amount

    def required(amount: int = Field(description="In euros.")):
        return amount

    guard = gate.guard(name="pay")
    assert [guard(by_factory)(), guard(by_factory)(), guard(unvalidated)(), guard(required)(3)] == [9, 10, 5, 3]
    for function, reason in ((by_factory, "<= 10"), (annotated, "<= 10"), (required, "amount is missing")):
        with pytest.raises(Stopped) as stopped:
            guard(function)()
        assert reason in str(stopped.value)


def test_under_validate_call_the_values_that_are_judged_are_the_validated_ones(gate):
    class Till:
        @gate.guard
        @validate_call
        def pay(self, amount: Annotated[int, AfterValidator(abs)] = Field(5, alias="Amount"), note: str = Field(None)):
            return amount

    assert [Till().pay(), Till().pay(Amount="7"), Till().pay(-10)] == [5, 7, 10]
    for amount, reason in ((-11, "<= 10"), ("much", "valid integer")):
        with pytest.raises(Stopped, match=reason):
            Till().pay(Amount=amount)


def test_the_config_of_validate_call_applies_to_what_is_judged(desk):
    gate = desk.gate("tools: {deploy: {mode: allow, rules: {safe: args.env != 'prod'}}}")

    @validate_call(config={"str_to_lower": True})
    def deploy(env: str):
        return env

    class Deployer:
        @validate_call(config={"str_to_lower": True})
        def deploy(self, env: str):
            return env

    @wraps(deploy)
    def logged(*args, **kwargs):
        return deploy(*args, **kwargs)

    for tool in map(gate.guard, [deploy, logged, partial(deploy), Deployer().deploy]):
        assert tool("DEV") == "dev"
        with pytest.raises(Stopped):
            tool("PROD")


def drained(stream):
    async def drain():
        return [item async for item in stream]

    return asyncio.run(drain()) if hasattr(stream, "__anext__") else list(stream)


def chunks(fails):
    yield 1
    if fails:
        raise OSError("The disk is full.")
    yield 2


async def async_chunks(fails):
    for chunk in chunks(fails):
        yield chunk


class Download:
    """A library's stream, which is no generator."""

    status = 200

    def __init__(self, fails):
        self.chunks = chunks(fails)

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.chunks)


class AsyncDownload:
    def __init__(self, fails):
        self.chunks = async_chunks(fails)

    def __aiter__(self):
        return self

    def __anext__(self):
        return anext(self.chunks)


STREAMS = [chunks, async_chunks, lambda fails: Download(fails), lambda fails: AsyncDownload(fails)]


@pytest.mark.parametrize("function", STREAMS)
def test_a_stream_succeeds_only_when_it_ends(gate, function):
    backup = gate.guard(function, name="backup")
    with pytest.raises(OSError):
        drained(backup(True))
    stream = backup(False)
    assert outcome(gate, "wipe") == "deny"
    assert (drained(stream), outcome(gate, "wipe")) == ([1, 2], "allow")
    drained(gate.guard(function, name="rows")(False))
    assert outcome(gate, "count") == "allow"


def test_a_generator_stays_one_and_runs_no_line_unless_it_may(gate, desk):
    ran = []

    @gate.guard
    def pay(amount: int):
        ran.append(gate.attempt().id)
        yield amount
        yield amount

    assert inspect.isgeneratorfunction(pay) and inspect.isasyncgenfunction(gate.guard(async_chunks, name="rows"))
    with pytest.raises(Stopped):
        next(pay(11))
    abandoned = pay(10)
    next(abandoned)
    abandoned.close()
    assert [attempt.id for attempt in desk.ledger.calls.unconfirmed()] == ran


def test_a_librarys_stream_keeps_its_members_and_a_file_is_no_stream(gate, tmp_path):
    assert gate.guard(lambda: Download(False), name="rows")().status == 200
    with gate.guard(lambda: (tmp_path / "copy").open("w"), name="backup")():
        assert outcome(gate, "wipe") == "allow"
