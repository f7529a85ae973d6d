import json
import shlex
import subprocess
import sys
import time

import pytest
from support import rightful
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app
from rightful.core.resources import EXAMPLES
from rightful.gate.policy import load_policy

HEALTH = EXAMPLES / "machine-health" / "purpose.yaml"


def test_a_demo_of_events_explains_its_latest_action_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["demo", "print-farm"])
    assert (done.exit_code, "pause printer-3" in done.stdout, list(tmp_path.iterdir())) == (0, True, [])


def test_init_prints_a_command_that_runs_and_never_overwrites(tmp_path):
    (command,) = json.loads(rightful("init", "machine-health", "my copy", "--json", cwd=tmp_path).stdout)["run"]
    summary = json.loads(rightful(*shlex.split(command)[1:], "--json", cwd=tmp_path).stdout)
    assert (summary["new"], summary["actions"]) == (432, {"notify": 1})
    assert json.loads(rightful("why", "--json", cwd=tmp_path).stdout)["id"] == summary["latest_action"]
    assert rightful("init", "machine-health", "my copy", cwd=tmp_path).returncode == 2


def test_the_airline_copy_issues_and_binds_the_contract_that_its_policy_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = json.loads(CliRunner().invoke(app, ["init", "airline", "--json"]).stdout)["run"]
    done = [CliRunner().invoke(app, shlex.split(command)[1:]) for command in commands]
    assert {each.exit_code for each in done} == {0}
    named = load_policy("airline/compensation.yaml").tools["send_certificate"].contract.id
    assert any(f"K_id {named}" in each.stdout for each in done)


def test_a_demo_that_writes_nothing_says_so(tmp_path):
    said = CliRunner().invoke(app, ["demo", "coding-agent", "--store", str(tmp_path / "s")]).stdout
    assert ("writes to no store" in said, "rightful query" in said, list(tmp_path.iterdir())) == (True, False, [])


def test_a_file_that_does_not_fit_leaves_the_version_free_to_edit(tmp_path):
    (rows := tmp_path / "mine.csv").write_text("logged,celsius\n2026-01-01 00:00,4\n")
    mine = tmp_path / "mine.yaml"
    mine.write_text(
        HEALTH.read_text("utf-8").replace("timestamp", "logged").replace("number}", "{type: number, from: celsius}}")
    )
    with Ledger(tmp_path / "s") as ledger:
        with pytest.raises(BadInput, match="none of the columns"):
            ledger.run(HEALTH, rows, entity="e")
        assert ledger.run(mine, rows, entity="e").new == 1


def test_exit_statuses(tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "journal.sqlite").write_text("not a database, though it is long enough to look like one")
    missing = rightful("why", "--json", cwd=tmp_path)
    assert (missing.returncode, json.loads(missing.stdout)["error"]["code"]) == (2, "no-store")
    assert rightful("verify", "--store", "broken", cwd=tmp_path).returncode == 3
    nothing = rightful("run", HEALTH, "-", "--entity", "e", input="timestamp,value\n01/02/2024,\x1b[2J\n", cwd=tmp_path)
    assert (nothing.returncode, "day-first" in nothing.stdout) == (1, True)
    assert "\x1b" not in rightful("why", cwd=tmp_path).stdout


def test_standard_input_is_committed_as_it_arrives(tmp_path):
    command = [sys.executable, "-m", "rightful", "run", HEALTH, "-", "--entity", "e", "--store", tmp_path / "s"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process,
        Ledger(tmp_path / "s") as ledger,
    ):
        process.stdin.write(b"timestamp,value\n2026-01-01 00:00:00,71.5\n")
        process.stdin.flush()
        deadline, answer = time.monotonic() + 60, ""
        while "71.5" not in answer and time.monotonic() < deadline:
            time.sleep(0.05)
            try:
                answer = str(ledger.why())
            except BadInput:
                continue
        assert "value 71.5, standard input line 2" in answer
    assert process.returncode == 0
