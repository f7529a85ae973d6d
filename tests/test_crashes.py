"""The quick shares of three campaigns. Each forks, so it gets an interpreter with no threads or connections."""

import json
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent


def campaign(name, *arguments):
    command, environment = [sys.executable, TESTS / "campaigns" / name, *arguments], {"PYTHONPATH": str(TESTS)}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_kill_in_each_kind_of_work_loses_nothing_and_repeats_no_effect():
    counts = campaign("crashes.py", "6")
    assert [counts[work] for work in ("creation", "ingestion", "calls", "sharing", "approvals", "index")] == [1] * 6


def test_no_way_of_forking_or_reading_the_files_loses_or_doubles_a_payment():
    counts = campaign("forks.py", "6", "--sqlite")["sqlite"]
    assert (counts["rounds"], counts["failures"]) == (6, 0)
    assert counts["files read and closed"] > 0


def test_a_fault_of_the_machine_is_a_clear_error_and_lets_no_call_through():
    assert campaign("faults.py", "--quick") == {"cases": 12, "failed": []}
