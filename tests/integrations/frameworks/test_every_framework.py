"""What holds in every framework. The packages are the real ones, and only the model is scripted."""

import asyncio
from decimal import Decimal
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field
from support.agents import FRAMEWORKS, FastMCP, OpenAIAgents
from support.shop import ANN, POLICY, Shop, call

from rightful import BadInput

LOOK_UP = call("get_order", id="A1")
CANCEL = call("cancel", id="A1")


@pytest.fixture(params=FRAMEWORKS)
def shop(request, tmp_path):
    return Shop(request.param, tmp_path)


def test_each_denial_reaches_the_model_and_the_run_goes_on(shop):
    too_much = call("refund", id="A1", amount=41)
    run = shop.start(too_much, LOOK_UP, too_much, too_much, call("unnamed"), call("refund", id="A1", amount=40))
    assert "Get it from get_order" in run.told[0]
    assert ["The order is for 40." in text for text in run.told[2:4]] == [True, True]
    assert run.told[4].startswith("deny: unnamed.")
    assert (run.told[5], shop.effects) == ("refunded", ["refund A1 40"])


DEAR = Decimal(50)
RELEASES = """
tools:
  deploy:
    mode: allow
    key: invoice
    rules: {safe: args.env != 'prod' and args.options.forceRestart == False, cheap: args.cost < 10}
  announce: {mode: allow, confirm: user, rules: {short: len(args.note.tags) == 0}}
"""


class Options(BaseModel):
    force_restart: bool = Field(True, alias="forceRestart")


class Note(BaseModel):
    id: UUID = Field(default_factory=uuid4)
    tags: list[str] = Field(default_factory=list)


def test_the_arguments_that_are_judged_are_those_that_the_tool_gets(shop):
    def deploy(env: Annotated[str, AfterValidator(str.lower)], invoice: UUID, options: Options, cost: Decimal = DEAR):
        """Deploy."""
        shop.effects.append((env, cost))
        return "deployed"

    shop.tools = [deploy]
    (shop.folder / "gate.yaml").write_text(RELEASES)
    invoice = uuid4()
    sound = {"env": "Dev", "invoice": str(invoice), "options": {"forceRestart": False}, "cost": "9.50"}
    unsound = [sound | {"env": "PROD"}, sound | {"options": {}}, sound | {"cost": "10"}, sound | {"cost": "much"}]
    unsound.append({name: value for name, value in sound.items() if name != "cost"})
    calls = [("deploy", arguments) for arguments in (*unsound, sound, sound | {"invoice": invoice.hex})]
    assert "It was attempted" in shop.start(*calls, facts={}).told[-1]
    assert shop.effects == [("dev", Decimal("9.50"))]


def test_a_default_that_is_new_each_time_does_not_make_it_another_call(shop):
    def announce(note: Note, loud: bool = False) -> str:
        """Announce."""
        shop.effects.append(note.tags)
        return "announced"

    shop.tools = [announce]
    (shop.folder / "gate.yaml").write_text(RELEASES)
    shop.resume(shop.start(call("announce", note={}), facts={}), facts={})
    assert shop.effects == [[]]


def test_an_edit_that_names_an_argument_which_a_tool_lacks_is_not_taken_up(shop):
    async def edit():
        async with shop.agent() as agent:
            await agent.start("chat", [[LOOK_UP], [call("refund", id="A1", amount=5)]], ANN)
            (shop.folder / "gate.yaml").write_text(POLICY.replace("args.amount", "args.amuont"))
            shop.gate.reload()

    with pytest.raises(BadInput, match="refund has no argument 'amuont'"):
        asyncio.run(edit())


def test_a_conversation_is_the_frameworks_own_and_outlasts_a_restart(shop):
    shop.start([LOOK_UP, call("fetch")])
    later = [call("refund", id="A1", amount=5), call("mail")]
    shop.start(later, conversation="another")
    assert shop.effects == ["fetch", "mail"]
    shop.start(later)
    assert shop.effects == ["fetch", "mail", "refund A1 5"]


def test_session_facts_can_be_worked_out(shop):
    shop.options = {"session": lambda context: {"user_id": context["login"].lower()}}
    shop.start(call("get_order", id="B1"), call("refund", id="B1", amount=5), facts={"login": "BOB"})
    assert shop.effects == ["refund B1 5"]


def test_a_yes_after_a_restart_runs_the_call_once_however_often_it_is_given(shop):
    paused = shop.start([call("close_account"), call("voucher")])
    assert (paused.waiting, shop.effects) == (["close_account"], ["voucher"])
    assert "close_account is done" in shop.resume(paused).told
    for _ in range(3):
        shop.resume(paused)
    assert shop.effects == ["voucher", "close_account"]


def test_a_no_runs_nothing_and_the_run_goes_on(shop):
    paused = shop.start(call("close_account"), call("fetch"))
    assert shop.resume(paused, approve=False).waiting == []
    assert shop.effects == ["fetch"]


def test_a_second_call_needs_a_second_yes(shop):
    again = shop.resume(shop.start(call("close_account"), call("close_account")))
    assert (again.waiting, shop.effects) == (["close_account"], ["close_account"])
    shop.resume(again)
    assert shop.effects == ["close_account"] * 2


def test_two_questions_at_once_are_each_answered(shop):
    paused = shop.start(LOOK_UP, [CANCEL, call("close_account")])
    assert sorted(paused.waiting) == ["cancel", "close_account"]
    shop.resume(paused)
    assert sorted(shop.effects) == ["cancel A1", "close_account"]


def test_a_yes_is_void_once_the_order_has_changed_and_a_later_no_stands(shop):
    paused = shop.start(LOOK_UP, CANCEL)
    with shop.ledger() as ledger:
        gate = ledger.gate(shop.folder / "gate.yaml", conversation="chat", session={"user_id": "ann"})
        gate.observe(gate.decide(*LOOK_UP), {"user": "ann", "total": 900})
    again = shop.resume(paused)
    if shop.framework is OpenAIAgents:
        assert "yes is void" in again.told[-1]  # It cannot pause twice at one call.
    else:
        assert again.waiting == ["cancel"]
        shop.resume(again, approve=False)
    assert shop.effects == []


def test_a_resume_is_no_signature(shop):
    run = shop.start(call("wipe"))
    if shop.framework is not FastMCP:  # Its client is not asked, since no approver sits there.
        assert run.waiting == ["wipe"]
        run = shop.resume(run)
    assert shop.effects == []
    shop.approve()
    if run.waiting:
        shop.resume(run)
    else:
        assert "rightful approvals approve" in run.told[-1]
        shop.start(call("wipe"))
    assert shop.effects == ["wipe"]


@pytest.mark.parametrize("approve", [True, False])
def test_a_signed_call_runs_once_it_is_resumed_with_a_yes(shop, approve):
    if shop.framework is FastMCP:
        assert shop.start(call("wipe")).waiting == []
        return
    paused = shop.start(call("wipe"))
    shop.approve()
    shop.resume(paused, approve=approve)
    assert shop.effects == ["wipe"] * approve


def test_parallel_calls_spend_evidence_and_a_limit_once(shop):
    refunds = [call("refund", id="A1", amount=40)] * 5
    shop.start(LOOK_UP, refunds + [call("voucher")] * 6)
    assert sorted(shop.effects) == ["refund A1 40"] + ["voucher"] * 3


def test_many_conversations_at_once_share_nothing(shop, full_size):
    users = 30 if full_size else 8
    shop.orders = {f"O{n}": {"user": f"user{n}", "total": 10} for n in range(users)}

    async def all_at_once():
        async with shop.agent() as agent:
            runs = []
            for n in range(users):
                # Every other user looks their order up. Each tries their own, and their neighbour's.
                turns = [[call("refund", id=f"O{m}", amount=10) for m in (n, n ^ 1)]]
                if n % 2 == 0:
                    turns.insert(0, [call("get_order", id=f"O{n}")])
                runs.append(agent.start(f"chat-{n}", turns, {"user_id": f"user{n}"}))
            await asyncio.gather(*runs)

    asyncio.run(all_at_once())
    assert sorted(shop.effects) == sorted(f"refund O{n} 10" for n in range(0, users, 2))
    with shop.ledger() as ledger:
        assert ledger.calls.unconfirmed() == []


def test_what_show_keeps_back_never_reaches_the_model(shop):
    shop.orders["C1"] = RuntimeError("It is bob's.")
    run = shop.start([call("get_own_order", id=id) for id in ("A1", "B1", "C1")])
    assert ["ann" in run.told[0], run.told[1] == run.told[2], run.told[1][:9]] == [True, True, "withheld:"]
    assert "bob" not in str(run.told)


def test_a_lookup_that_raises_is_no_evidence_whatever_the_framework_makes_of_it(shop):
    shop.start(LOOK_UP)
    shop.orders["A1"] = RuntimeError("The database is down.")
    try:
        shop.start(LOOK_UP)
    except RuntimeError as error:  # LangChain and Pydantic AI end the run.
        assert "database" in str(error)
    run = shop.start(call("refund", id="A1", amount=5))
    assert ("failed" in run.told[-1], shop.effects) == (True, [])
