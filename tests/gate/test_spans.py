"""Decisions as spans, with the real SDK. The global provider can be set only once, so it is patched in."""

import asyncio
import json
import sys

import pytest
from mcp import Client
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import Span, Tracer, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import records, rightful, served
from support.coding_agents import Agent
from support.collector import Collector, attributes_of
from support.mcp_proxy import shop

from rightful import BadInput, Stopped
from rightful.core import tracing
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate
from rightful.gate.tool_names import public_name
from rightful.integrations.frameworks.adapter import Adapter, ToolCall
from rightful.integrations.mcp.clients import Identity
from rightful.integrations.mcp.judge import Options
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.servers import open_servers
from rightful.ledger.dry_run import memory_session

POLICY = """
tools:
  Read: allow
  close_account: ask
  refund:
    mode: allow
    secret: [pin]
    rules: {small: {require: args.amount < 100, says: "{args.to} may not have {args.amount}."}}
"""
TOO_MUCH = {"to": "Müller", "amount": 900, "pin": "open-sesame"}
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "gate.yaml").write_text(POLICY)
    return tmp_path / "gate.yaml"


@pytest.fixture
def gate(ledger, policy):
    return ledger.gate(policy, conversation="ticket-7", create=True)


@pytest.fixture
def finished(monkeypatch):
    """The spans that the program's own provider has collected."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


@pytest.fixture
def collector(monkeypatch):
    with Collector() as listening:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", listening.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield listening


def callers_span(name="agent", **attributes):
    return trace.get_tracer_provider().get_tracer("caller").start_as_current_span(name, attributes=attributes)


def test_a_denial_names_its_clause_and_rule_and_none_of_the_arguments(gate, finished):
    with callers_span() as caller:
        verdict = gate.decide("refund", TOO_MUCH)
    span, _ = finished()
    assert "Müller may not have 900" in str(verdict)
    assert (span.name, span.parent, span.events) == ("authorize_tool refund", caller.get_span_context(), ())
    assert span.status.is_unset
    assert caller.start_time <= span.start_time < span.end_time <= caller.end_time
    assert dict(span.attributes) == {
        "gen_ai.operation.name": "authorize_tool",
        "gen_ai.tool.name": "refund",
        "gen_ai.agent.name": "agent",
        "gen_ai.conversation.id": "ticket-7",
        "rightful.outcome": "deny",
        "rightful.shadow": False,
        "rightful.policy": gate.policy.version,
        "rightful.record": verdict.id,
        "rightful.failed_clauses": ("grounds",),
        "rightful.failed_rules": ("small",),
    }


def test_arguments_are_added_on_request_but_no_secret(gate, finished, monkeypatch):
    monkeypatch.setenv("RIGHTFUL_TRACE_ARGUMENTS", "1")
    gate.decide("refund", TOO_MUCH)
    (span,) = finished()
    assert json.loads(span.attributes["gen_ai.tool.call.arguments"]) == TOO_MUCH | {"pin": "[redacted]"}
    assert "Müller may not have 900." in span.attributes["rightful.reasons"][0]
    assert "open-sesame" not in span.to_json()


def test_an_error_gives_its_code_and_not_its_words(gate, finished):
    with pytest.raises(BadInput) as refusal:
        gate.decide("refund", {"to-Mueller": object()})
    (span,) = finished()
    assert (span.status.is_ok, span.attributes["error.type"]) == (False, refusal.value.code)
    assert "Mueller" not in span.to_json()


def test_the_decorator_and_adapters_keep_the_parent_across_threads(gate, finished):
    @gate.guard
    async def close_account():
        raise AssertionError

    call = ToolCall(tool="Read", arguments={}, id="1", schema={}, description=None, conversation=None, context=None)
    with callers_span() as caller:
        with pytest.raises(Stopped) as stopped:
            asyncio.run(close_account())
        permit = asyncio.run(asyncio.to_thread(Adapter(gate, None, "").judge, call))
    asked, allowed, _ = finished()
    assert asked.parent == allowed.parent == caller.get_span_context()
    assert asked.attributes["rightful.request"] == stopped.value.verdict.request
    assert allowed.attributes["rightful.attempt"] == permit.attempt.id


def test_a_dry_run_has_no_span(gate, policy, finished):
    gate.check("Read", {})
    with memory_session() as session:
        assert Gate(session, load_policy(policy), "agent", None).decide("Read", {}).attempt
    assert finished() == ()


@pytest.mark.parametrize("step", [(InMemorySpanExporter, "export"), (Tracer, "start_span"), (Span, "end")])
def test_a_failure_in_the_sdk_changes_no_decision(gate, finished, caplog, monkeypatch, step):
    def fail(*_, **__):
        raise OSError("the collector is on fire")

    monkeypatch.setattr(*step, fail)
    assert [gate.decide(tool, {}).outcome for tool in ("Read", "close_account", "other")] == ["allow", "ask", "deny"]
    assert "OSError" in caplog.text


@pytest.mark.parametrize(
    ("tool", "shown"),
    [
        ("mcp__shop__refund", "mcp__shop__refund"),
        ("prompt:greet", "prompt:greet"),
        ("resource:file:///home/ann/notes.txt", "resource…"),
        ("resource:mailto:ann", "resource…"),
        ("pay Ann 900", "pay…"),
    ],
)
def test_a_name_that_holds_data_is_cut(tool, shown):
    assert public_name(tool) == shown


def test_the_server_exports_decisions_alone_under_the_traceparent_header(ledger, gate, policy, collector):
    call = {"tool": "refund", "arguments": TOO_MUCH}
    with tracing.exporting_spans(pytest.fail), served.client(ledger, policy=policy) as client:
        decision = client.post("/api/decisions", json=call, headers={"traceparent": TRACEPARENT}).json()
        assert client.post("/api/decisions", json=call, headers={"traceparent": "00-junk"}).status_code == 200
        client.get("/health?search=private")
    child, root = collector.spans
    assert (child.trace_id.hex(), child.parent_span_id.hex()) == (TRACE, PARENT)
    assert attributes_of(child)["rightful.record"] == decision["id"]
    assert (root.parent_span_id, collector.services) == (b"", {"rightful"})


def test_the_proxy_puts_each_decision_under_the_span_in_its_meta(ledger, policy, collector):
    parents = [PARENT, "b7ad6b7169203331"]

    async def call_twice():
        gate = ledger.gate(policy, create=True)
        async with (
            open_servers({"": shop()}, has_roots=False) as servers,
            Client(Proxy(gate, servers, identity=Identity(), options=Options()), cache=None) as client,
        ):
            for parent in parents:
                await client.call_tool("refund", TOO_MUCH, meta={"traceparent": f"00-{TRACE}-{parent}-01"})

    with tracing.exporting_spans(pytest.fail):
        asyncio.run(call_twice())
    assert [span.parent_span_id.hex() for span in collector.spans] == parents


def test_the_hook_exports_only_if_told_to_and_a_refusing_collector_changes_nothing(
    ledger, gate, policy, collector, monkeypatch
):
    monkeypatch.setenv("TRACEPARENT", TRACEPARENT)
    collector.status = 400
    agent = Agent("claude-code", ledger, policy)

    def hook():
        done = rightful("gate", "hook", policy, "--store", ledger.folder, input=agent.event("Read", {}).decode())
        return done.returncode, done.stdout, done.stderr

    assert (hook(), collector.spans) == ((0, "", ""), [])
    monkeypatch.setenv("RIGHTFUL_TRACE_HOOK", "1")
    assert hook() == (0, "", "")
    (span,) = collector.spans
    assert (span.name, span.parent_span_id.hex()) == ("authorize_tool Read", PARENT)


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "", "OTEL_TRACES_EXPORTER": "otlp"}, None),
        ({"OTEL_SDK_DISABLED": "true"}, None),
        ({"OTEL_TRACES_EXPORTER": "none"}, None),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "http/protobuf"),
        ({"OTEL_BSP_MAX_QUEUE_SIZE": "-1"}, "ValueError"),
    ],
)
def test_nothing_is_exported_unless_the_variables_ask_for_what_can_be_done(collector, monkeypatch, variables, warning):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    warnings = []
    with tracing.exporting_spans(warnings.append):
        assert tracing.tracer() is None
    assert [warning in text for text in warnings] == [True] * bool(warning)


def test_a_missing_sdk_is_a_warning_that_names_the_extra(collector, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    warnings = []
    with tracing.exporting_spans(warnings.append):
        assert "rightful[otel]" in warnings[0]


def test_our_receiver_does_not_take_a_decision_for_a_call(ledger, gate, finished):
    with callers_span("invoke_agent", **{"gen_ai.operation.name": "invoke_agent"}):
        gate.decide("refund", TOO_MUCH)
        with callers_span("execute_tool Read", **{"gen_ai.operation.name": "execute_tool"}):
            gate.decide("Read", {})
    body = encode_spans(finished()).SerializeToString()
    reply = served.client(ledger).post("/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"})
    assert (reply.status_code, reply.content) == (200, b"")
    assert [call.name for call in records(ledger, "RecordedCall")] == ["Read"]
