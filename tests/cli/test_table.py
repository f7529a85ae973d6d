"""The table of commands is complete, and tells the truth about which commands write."""

import inspect
import shlex
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import pytest
from formats.frozen import KEPT, kept_id, unpack
from typer.testing import CliRunner

from rightful import Ledger, cli
from rightful.cli.options import JsonOption
from rightful.core.command_line import Access, all_commands
from rightful.gate.paths import Script, Site
from rightful.integrations.coding_agents.protection import protected

COMMANDS = dict(all_commands())
READING = [name for name, command in COMMANDS.items() if command.access is not Access.WRITES]
CONTRACT = kept_id("contract")

# What each reading command needs to do its work in the frozen store. One that needs nothing is left out.
ARGUMENTS = {
    "init": "print-farm",
    "gate check": "gate.yaml transcript.json",
    "gate test": "gate.yaml",
    "gate lint": "gate.yaml",
    "gate rules": "gate.yaml",
    "gate suggest": "gate.yaml transcript.json",
    "gate report": "gate.yaml",
    "contract show": CONTRACT,
    "contract export": CONTRACT,
    "contract verify": "contract.json",
    "contract diff": f"contract.json {CONTRACT}",
    "contract grants": "agent",
    "contract overrides": "",
    "contract replay": CONTRACT,
    "memory beliefs": "cook",
    "memory packet": "cook fire kitchen",
    "memory export": "cook cook.handoff",
    "memory recall": "cook burns",
    "memory resume": "cook",
    "memory agreements": "cook",
    "memory search": "cook burns",
    "memory assessments": "cook",
    "memory return-path": "cook",
    "harness audit": "tools.json",
    "harness report": "transcript.json",
    "harness view": "backup",
    "baseline save": "baseline.jsonl",
    "baseline compare": shlex.quote(str(KEPT / "baseline.jsonl")),
    "impact": kept_id("paid"),
    "query": "'ASK { ?s ?p ?o }'",
    "reason": "--limit 2",
}


def run(line):
    result = CliRunner().invoke(cli.app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code in (0, 1), f"{result.output}\nIf it needs arguments, add them to ARGUMENTS."
    return result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A store in which every module has been used, with the files that the commands read."""
    folder = tmp_path_factory.mktemp("reading")
    store = unpack("whole", folder)
    (folder / "tools.json").write_text('{"tools": [{"name": "read_file", "inputSchema": {"type": "object"}}]}')
    with Ledger(store) as ledger:
        assert ledger.memory("cook").check("It is valid", [folder / "gate.yaml"], root=folder, id="checked").ok
    (folder / "contract.json").write_text(run(f"contract export {CONTRACT} --store {shlex.quote(str(store))}"))
    return folder


@pytest.fixture
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RIGHTFUL_STORE", "store")


def journal_contents():
    with closing(sqlite3.connect(Path("store", "journal.sqlite"))) as journal:
        return list(journal.iterdump())


def test_every_command_function_is_in_the_table_once():
    functions = []
    for found in walk_packages(cli.__path__, "rightful.cli."):
        for name, function in inspect.getmembers(import_module(found.name), inspect.isfunction):
            # Every command takes --json, and nothing else declares that option.
            if function.__module__ == found.name and JsonOption in function.__annotations__.values():
                functions.append(f"{found.name.removeprefix('rightful.cli.')}:{name}")
    assert sorted(functions) == sorted(command.function for command in COMMANDS.values())


@pytest.mark.parametrize("name", READING)
def test_a_reading_command_leaves_the_store_as_it_is(name, in_folder):
    before = journal_contents()
    run(f"{name} {ARGUMENTS.get(name, '')}")
    assert journal_contents() == before


def test_a_write_would_be_noticed(in_folder):
    before = journal_contents()
    run("tokens create somebody")
    assert journal_contents() != before


@pytest.fixture
def is_blocked(tmp_path):
    def is_barred(script):
        site = Site(cwd=str(tmp_path), root=str(tmp_path), scripts=(Script(script),))
        places = {"store": tmp_path / "store", "policy": tmp_path / "gate.yaml"}
        return protected(site, **places, rule=None, arguments={"command": script}).barred is not None

    return is_barred


@pytest.mark.parametrize("launcher", ["rightful", "uv run rightful", "python -m rightful"])
def test_a_guarded_agent_may_run_only_these_commands_and_any_help(launcher, is_blocked):
    # Written out, so that a slip in the table cannot open a command unnoticed.
    expected = {"why", "trace", "impact", "query", "validate", "verify", "replay", "export", "approvals list"}
    expected |= {"harness audit", "gate test", "gate check", "gate rules", "gate unconfirmed", "gate report"}
    expected |= {"gate lint", "gate schema"}
    expected |= {"approvals history"}
    assert {name for name in COMMANDS if not is_blocked(f"{launcher} {name} x")} == expected
    assert not any(is_blocked(f"{launcher} {name} --help") for name in COMMANDS)


def test_a_guarded_agent_may_not_run_a_command_that_the_table_lacks(is_blocked):
    assert is_blocked("rightful unheard-of")
    assert is_blocked("uv run rightful gate unheard-of")


def test_a_guarded_agent_may_not_change_our_code(is_blocked):
    package = Path(cli.__file__).parents[1]
    assert is_blocked(f"touch {package}/client.py")
    assert not is_blocked(f"touch {package.parent}/neighbour.py")
