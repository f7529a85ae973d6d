import json

import pytest
from support.coding_agents import Agent


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def agent_under(ledger, tmp_path):
    """Start a client's session under a policy with these tools."""

    def start(client, tools, **keys):
        policy = tmp_path / "project" / "gate.yaml"
        policy.parent.mkdir(exist_ok=True)
        policy.write_text(json.dumps({"tools": tools, **keys}))
        ledger.gate(policy, create=True)
        return Agent(client, ledger, policy)

    return start
