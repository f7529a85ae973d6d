"""Guarded tools in Pydantic AI, with a scripted model."""

import json

import pytest
from pydantic_ai import Agent, ModelRetry, RunContext
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.toolsets import FunctionToolset, WrapperToolset

from rightful import Stopped
from rightful.gate.service import Gate


class Retrying(WrapperToolset):
    """Hands a denial to the model."""

    async def call_tool(self, *args, **kwargs):
        try:
            return await super().call_tool(*args, **kwargs)
        except Stopped as stopped:
            raise ModelRetry(str(stopped)) from None


def get_order(id: str) -> dict:
    """Read an order.

    Args:
        id: The order's number.
    """
    return {"total": 20}


async def refund(context: RunContext[list], id: str, amount: int = 5) -> str:
    """Pay money back."""
    context.deps.append(amount)
    return "refunded"


@pytest.fixture
def gate(ledger, tmp_path):
    tools = {"get_order": "allow", "refund": {"mode": "allow", "needs": {"order": "id"}}}
    tools["refund"]["definition"] = Gate.definition(refund)
    evidence = {"order": {"from": ["get_order"], "key": "id"}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"evidence": evidence, "tools": tools}))
    return ledger.gate(tmp_path / "gate.yaml", conversation="one", create=True)


def guarded(gate):
    return [gate.guard(get_order), gate.guard(ignore=["context"])(refund)]


def test_the_model_is_shown_the_same_schemas(gate):
    shown = []

    def model(messages, info):
        shown.append(info.function_tools)
        return ModelResponse([TextPart("Nothing to do.")])

    for tools in ([get_order, refund], guarded(gate)):
        Agent(FunctionModel(model), deps_type=list, tools=tools).run_sync("Hello", deps=[])
    assert shown[0] == shown[1]
    assert [list(each.parameters_json_schema["properties"]) for each in shown[1]] == [["id"], ["id", "amount"]]
    assert [gate.definition(each) for each in guarded(gate)] == [gate.definition(get_order), gate.definition(refund)]


def test_the_model_reads_a_denial_fetches_the_evidence_and_tries_again(gate, ledger):
    called, paid = [], []

    def model(messages, info):
        heard = str(messages[-1].parts[-1].content)
        if heard == "refunded":
            return ModelResponse([TextPart("Done.")])
        called.append(heard.partition("Get it from ")[2].rstrip(".") or "refund")
        return ModelResponse([ToolCallPart(called[-1], {"id": "7"})])

    agent = Agent(FunctionModel(model), deps_type=list, toolsets=[Retrying(FunctionToolset(guarded(gate)))])
    assert agent.run_sync("Refund order 7", deps=paid).output == "Done."
    assert (called, paid) == (["refund", "get_order", "refund"], [5])
    assert "order 7, from get_order" in str(ledger.why())
