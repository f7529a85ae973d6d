"""Asking the person at the client."""

import mcp_types as types
import pytest
from support.mcp_proxy import REFUND, YES, both_versions, ran, refusal, runs

pytestmark = pytest.mark.anyio


def answering(*answers):
    left = iter(answers)

    async def person(context, params):
        assert '"to": "ann"' in params.message
        return next(left)

    return person


@both_versions
async def test_only_a_yes_lets_the_call_run_and_other_roles_must_sign(proxied, mode):
    noes = [types.ElicitResult(action="decline"), types.ElicitResult(action="accept", content={"allow": False})]
    async with proxied(mode=mode, person=answering(YES, *noes)) as client:
        assert await runs(client, "mail", {"to": "ann"})
        for _ in noes:
            assert "did not allow" in await refusal(client, "mail", {"to": "ann"})
        assert "approvals approve" in await refusal(client, "wire")
        assert await ran(client) == ["mail"]


@pytest.mark.parametrize("options", [{}, {"person": answering(), "queue": True}])
async def test_otherwise_the_call_waits_for_an_approval(proxied, options):
    async with proxied(**options) as client:
        assert "rightful approvals approve" in await refusal(client, "mail", {"to": "ann"})
        assert await ran(client) == []


async def test_an_answer_covers_one_exact_call_once(proxied):
    async with proxied(person=answering()) as client:

        async def asked():
            question = await client.session.call_tool("mail", {"to": "ann"}, allow_input_required=True)
            return {"request_state": question.request_state, "input_responses": {"confirm": YES}}

        assert "another call" in await refusal(client, "mail", {"to": "bob"}, **await asked())
        answer = await asked()
        assert "another call" in await refusal(client, "mail", {"to": "ann"}, **answer | {"request_state": "made-up"})
        assert not (await client.call_tool("mail", {"to": "ann"}, **answer)).is_error
        assert "is used" in await refusal(client, "mail", {"to": "ann"}, **answer)
        assert await ran(client) == ["mail"]


@both_versions
async def test_the_person_at_the_client_confirms_as_the_user_and_for_no_other_role(proxied, ledger, mode):
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return YES

    wire = {"mode": "ask", "approver": "treasurer", "confirm": "user"}
    tools = {"un*": {"mode": "allow", "confirm": "user", "secret": ["pin"]}, "wire": wire}
    async with proxied(tools, mode=mode, person=person) as client:
        assert await runs(client, "unnamed", {"pin": "493817"})
        assert "needs your confirmation" in questions[0]
        assert 'hidden in ["pin"]' in questions[0]
        assert "493817" not in questions[0]
        assert "approvals approve" in await refusal(client, "wire")
        assert len(questions) == 1
        ledger.approvals.enrol("tom", ["treasurer"])
        ledger.approvals.approve(ledger.approvals.list()[0].id, by="tom")
        assert await runs(client, "wire")
        assert (len(questions), await ran(client)) == (2, ["unnamed", "wire"])


async def test_a_yes_is_void_if_a_value_that_the_rules_read_has_changed(proxied):
    refund = REFUND | {"confirm": "user", "rules": {"noted": 'order.given.note != ""'}}
    async with proxied({"refund": refund}, person=answering()) as client:
        await client.call_tool("get_order", {"id": "7", "note": "first"})
        question = await client.session.call_tool("refund", {"id": "7"}, allow_input_required=True)
        await client.call_tool("get_order", {"id": "7", "note": "second"})
        answer = {"request_state": question.request_state, "input_responses": {"confirm": YES}}
        assert "changed while the person was asked" in await refusal(client, "refund", {"id": "7"}, **answer)
        assert "refund" not in await ran(client)


async def test_a_yes_is_void_if_the_tool_changes_while_the_person_is_asked(proxied):
    async def person(context, params):
        await client.call_tool("mutate")
        return YES

    async with proxied({"refund": {"mode": "allow", "confirm": "user"}}, mode="legacy", person=person) as client:
        assert "changed while the person was asked" in await refusal(client, "refund")
        assert await ran(client) == ["mutate"]
