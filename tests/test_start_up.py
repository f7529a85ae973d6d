"""What a process imports is most of the time that it takes. These pin what must stay out."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rightful.core.modules import MODULES
from rightful.integrations.coding_agents import process as hooking
from rightful.ledger.handlers import HANDLERS

HEAVY = ("asyncio", "cedarpy", "cryptography", "httpx", "jinja2", "mcp", "pyshacl", "pysat", "rdflib", "rich", "semver")


def imported(*words, given=""):
    """The modules that a command imports, which must succeed."""
    command = [sys.executable, "-v", "-m", "rightful", *words]
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    return {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}


def test_the_hook_and_why_import_only_what_they_need(ledger, tmp_path):
    (policy := tmp_path / "gate.yaml").write_text("tools: {Read: allow}")
    ledger.gate(policy, create=True)
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(tmp_path), "tool_use_id": "1"}
    event |= {"tool_name": "Read", "tool_input": {}}
    hook = imported("gate", "hook", policy, "--store", ledger.folder, "--deadline", "60", given=json.dumps(event))
    assert "rightful.gate.deciding" in hook
    ours = ("cli", "client", "algebra", "memory", "contracts.issuance", "harness.tools")
    assert not hook & {*HEAVY, "typer", "pydantic", "re2", "tomllib", *(f"rightful.{name}" for name in ours)}
    assert {name.split(".")[2] for name in hook if name.startswith("rightful.connectors.")} == {"shell"}
    assert "opentelemetry" not in hook
    assert not hook & {
        "html",
        "jsonschema",
        "tree_sitter",
        "rightful.gate.expressions.rule",
        "uuid",
        "rightful.graph.sparql.rules",
    }

    why = imported("why", "--store", ledger.folder)
    assert "rightful.gate.explain" in why
    ours = (
        "cli.contract",
        "cli.query",
        "contracts.service",
        "harness_client",
        "memory.service",
        "contracts.issuance",
        "web",
    )
    assert not why & {*HEAVY, *(f"rightful.{name}" for name in ours)}


def test_the_hook_reads_the_usual_arguments_itself():
    words = ["gate", "hook", "p.yaml", "--store", "s", "--root", "r", "--principal", "a", "--deadline", "5"]
    read = {"policy": Path("p.yaml"), "store": "s", "root": Path("r"), "principal": "a", "deadline": 5}
    assert hooking.usual_arguments(words) == read


@pytest.mark.parametrize(
    "rest", ["", "--help", "p --json", "p --store", "p --store=s", "p --stor s", "p --deadline 0", "p --deadline ²"]
)
def test_the_hook_leaves_other_arguments_to_the_command_line(rest):
    assert hooking.usual_arguments(["gate", "hook", *rest.split()]) is None


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.name)
def test_every_handler_is_found_by_its_kind(module):
    table = module.part("handlers").HANDLERS
    assert {kind: HANDLERS[kind].decide for kind in table} == table
    assert {HANDLERS[kind].module for kind in table} == {module.name}
