import json
import shlex
import subprocess
import sys
import time

from support import rightful

from rightful import BadInput, Ledger
from rightful.core.resources import EXAMPLES

HEALTH = EXAMPLES / "machine-health" / "purpose.yaml"


def test_the_demo_leaves_nothing_behind(tmp_path):
    done = rightful("demo", cwd=tmp_path)
    assert (done.returncode, "pause printer-3" in done.stdout, list(tmp_path.iterdir())) == (0, True, [])


def test_init_prints_a_command_that_runs_and_never_overwrites(tmp_path):
    (command,) = json.loads(rightful("init", "machine-health", "my copy", "--json", cwd=tmp_path).stdout)["run"]
    summary = json.loads(rightful(*shlex.split(command)[1:], "--json", cwd=tmp_path).stdout)
    assert (summary["new"], summary["actions"]) == (432, {"notify": 1})
    assert json.loads(rightful("why", "--json", cwd=tmp_path).stdout)["id"] == summary["latest_action"]
    assert rightful("init", "machine-health", "my copy", cwd=tmp_path).returncode == 2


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
