"""A guarded function's signature bounds both the policy and each call."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, IntFlag
from pathlib import Path
from typing import Annotated, Any, Literal, NewType, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, Field

from rightful import BadInput, Stopped
from rightful.gate.schemas.signatures import Signature


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Access(IntFlag):
    READ = 1
    WRITE = 2


class Name(str):
    pass


class Line(TypedDict):
    sku: str
    count: NotRequired[int]
    parts: "NotRequired[list[Line]]"


class Card(BaseModel):
    number: str


@dataclass
class Point:
    x: int


def objection(annotation, value):
    def tool(given):
        pass

    tool.__annotations__["given"] = annotation
    return Signature(tool, tool="tool").read([value], {}).objection


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (float, 9),
        (float, Decimal("0.10")),
        (float, Decimal(1) / 3),
        (dict[str, list[Decimal]], {"a": (Decimal(1) / 3,)}),
        (int, 9.0),
        (str, Name("ann")),
        (str, Path("notes")),
        (list[int], (1, 2)),
        (set[str], ["a"]),
        (tuple[int, str], [1, "a"]),
        (tuple[int, ...], (1, 2, 3)),
        (Sequence[str], "abc"),
        (int | None, None),
        (Speed, Speed.FAST),
        (Speed, "fast"),
        (Access, Access.READ | Access.WRITE),
        (Literal[1, "a"], 1),
        (Line, {"sku": "a", "parts": [{"sku": "b"}]}),
        (Card, Card(number="1")),
        (Point, Point(1)),
        (Point | None, {"x": 1}),
        (Any, True),
        ("NotImportedHere", "900"),
        ("the amount, in dollars", 5),
        (Annotated[int, "a note", Field(gt=0)], 1),
    ],
)
def test_a_value_that_a_caller_may_fairly_pass_is_taken(annotation, value):
    assert objection(annotation, value) is None


@pytest.mark.parametrize(
    ("annotation", "value", "says"),
    [
        (float, "900", "given must be a number, not a text"),
        ("float", "900", "given must be a number, not a text"),
        (float, True, "given must be a number, not a boolean"),
        (float, None, "given must be a number, not null"),
        (Decimal, "900", "given must be a number, not a text"),
        (int, 1.5, "given must be a whole number, not a number"),
        (bool, 1, "given must be a boolean, not a number"),
        (NewType("Id", str), 7, "given must be a text, not a number"),
        (int | None, "7", "given must be a whole number or null"),
        (Speed, "warp", 'given must be one of "slow", "fast"'),
        (Literal[1, 2], True, "given must be one of 1, 2"),
        (list[str], "ab", "given must be a list, not a text"),
        (list[int] | None, [1, "2"], "given[1] must be a whole number, not a text"),
        (dict[str, float], {"a": "1"}, "given.a must be a number, not a text"),
        (tuple[int, int], [1], "given must have a length of at least 2"),
        (list[Line], [{"count": 1}], "given[0].sku is missing"),
        (Annotated[float, Field(gt=0)], 0, "given must be more than 0"),
    ],
)
def test_a_value_that_breaks_its_annotation_is_told_what_to_be(annotation, value, says):
    assert objection(annotation, value) == f"The argument {says}."


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"amount": "900"}, "The argument amount must be a number, not a text."),
        ({}, "The argument amount is missing."),
        ({"amount": 5, "force": True}, "There is no argument force. Send only amount, note."),
    ],
)
def test_a_call_that_breaks_the_signature_is_a_recorded_denial(desk, arguments, says):
    gate = desk.gate("tools: {pay: allow}")
    paid = []

    @gate.guard
    def pay(amount: float, note: str = None):  # noqa: RUF013
        paid.append(amount)

    with pytest.raises(Stopped) as stopped:
        pay(**arguments)
    assert str(stopped.value) == f"deny: pay. {says}"
    assert says in str(desk.ledger.why(stopped.value.verdict.id))
    pay(5, note=None)
    assert paid == [5]


def test_an_async_function_is_held_to_its_annotations(desk):
    @desk.gate("tools: {pay: allow}").guard
    async def pay(amount: float):
        return amount

    with pytest.raises(Stopped, match="must be a number"):
        asyncio.run(pay("1"))


def test_the_hosts_own_mistake_stays_a_type_error(desk):
    @desk.gate("tools: {pay: allow}").guard(ignore="context")
    def pay(context, amount: float):
        pass

    with pytest.raises(TypeError, match="context"):
        pay(amount=1)


POLICY = """\
evidence:
  order: {{from: get, key: id}}
rules:
  shared: args.amout > 0
tools:
  get: allow
  {name}:
    mode: allow
    {terms}
"""


def pay(id, amount):
    return amount


@pytest.mark.parametrize(
    "terms",
    [
        "rules: {small: args.amout < 5}",
        "rules: {small: '\"amout\" not in args'}",
        "rules: {small: {require: args.amount < 5, says: '{args.amout} is much.'}}",
        "use: [shared]",
        "accept: result == args.amout",
        "show: result == args.amout",
        "needs: {order: amout}",
        "changes: {order: amout}",
        "limits: {daily: {sum: amout, max: 5}}",
        "limits: {daily: {per: args.amout, max: 5}}",
        "limits: {daily: {max: args.amout}}",
        "key: amout",
        "entity: amout",
        "grounded: [amout]",
        "secret: [amout.pin]",
        "not-secret: [amout]",
        "commands: {argument: amout, deny: [rm]}",
        "paths: {arguments: [amout], deny: [.env]}",
    ],
)
def test_a_policy_may_not_name_an_argument_that_the_function_lacks(desk, terms):
    gate = desk.gate(POLICY.format(name="pay", terms=terms))
    with pytest.raises(BadInput, match=r"pay has no argument 'amout'\. Did you mean 'amount'\?") as refused:
        gate.guard(pay)
    assert refused.value.fields["file"] == str(desk.file)
    assert refused.value.fields["line"] == (4 if "shared" in terms else 9)


def test_extra_keywords_take_any_argument_but_an_ignored_one(desk):
    gate = desk.gate(POLICY.format(name="pay", terms="use: [shared]"))
    assert gate.guard(lambda **arguments: "paid", name="pay")(amout=1) == "paid"
    with pytest.raises(BadInput, match="'amout' in `ignore`"):
        gate.guard(lambda **arguments: "paid", name="pay", ignore=["amout"])


def test_a_pattern_may_look_for_an_argument_that_a_tool_lacks_and_may_not_depend_on_it(desk):
    looks = desk.gate(POLICY.format(name='"*"', terms="rules: {gentle: 'not args.get(\"force\", False)'}"))
    assert looks.guard(pay)("A1", 5) == 5
    depends = desk.gate(POLICY.format(name='"*"', terms="rules: {gentle: not args.force}"))
    with pytest.raises(BadInput, match="an entry of its own"):
        depends.guard(pay)


def test_an_edit_that_does_not_fit_a_function_leaves_the_old_policy(desk):
    gate = desk.gate(POLICY.format(name="pay", terms="rules: {small: args.amount < 5}"))
    guarded = gate.guard(pay)
    desk.file.write_text(POLICY.format(name="pay", terms="rules: {small: args.amout < 5}"))
    with pytest.raises(BadInput, match="amout"):
        gate.reload()
    assert guarded("A1", 4) == 4


def test_a_handler_must_take_what_the_policy_names(desk):
    emitted = "emitted: {purpose: bake, action: cool}"
    gate = desk.gate(f"tools: {{cool: {{mode: allow, entity: oven, key: fan-speed, {emitted}}}}}")
    with pytest.raises(BadInput, match="no argument 'fan-speed'"):
        gate.handler("cool")(lambda oven: None)
    gate.handler("cool")(lambda oven, fan_speed: None)


def test_usual_calls_import_no_validator():
    program = """
import sys
from typing import Literal
from rightful.gate.schemas.signatures import Signature
def pay(amount: float, items: list[str], speed: Literal["slow"] | None): ...
assert Signature(pay, tool="pay").read([1, ["a"], "slow"], {}).objection is None
assert not {"jsonschema", "pydantic"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
