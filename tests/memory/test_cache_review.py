"""`rightful demo cache-review`."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from rightful.cli import app
from rightful.core.errors import BadInput


def test_the_story(ledger):
    _, attempts, revised, forks, told, withdrawn, asked, criteria, paths = ledger.demo("cache-review")
    assert [row[1] for row in attempts.rows] == ["untested", "recorded", "not-satisfied", "recorded"]
    assert [row[2:4] for row in revised.rows] == [("after-updates", "refuted"), ("static-set", "supported")]
    assert [row[1] for row in forks.rows] == ["missing-grounds", "recorded"]
    assert [row[-1] for row in told.rows] == ["observation timing", "testimony told-timing"]
    static = [(row[0], *row[3:5]) for row in withdrawn.rows if row[2] == "static-set"]
    assert static == [("main", "supported", "needs-review"), ("load", "supported", "in-use")]
    assert [row[1] for row in asked.rows] == ["needs-review", "recorded"]
    assert [row[1:3] for row in criteria.rows] == [
        ("record 1", "satisfied"),
        ("record 1", "failed"),
        ("record 2", "unknown"),
        ("record 2", "satisfied"),
        ("record 1", "failed"),
    ]
    assert paths.rows == [
        ("edit", "old-title", "narrow-verdict", "updates-2", "read-directly", "nothing"),
        ("pilot", "pilot-log", "pilot-verdict", "-", "-", "revision"),
    ]


def test_it_runs_twice_into_one_store_which_stays_sound(ledger):
    first, second = ([[row[:2] for row in scene.rows] for scene in ledger.demo("cache-review")] for _ in range(2))
    assert first == second
    assert ledger.validate().conforms
    assert ledger.replay().ok
    with pytest.raises(BadInput):
        ledger.memory("cache-reviewer").criterion("late", "Why", keeps=["purpose"], by="cache-review-steward")


def test_a_copy_runs_as_init_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in json.loads(CliRunner().invoke(app, ["init", "cache-review", "--json"]).stdout)["run"]:
        done = CliRunner().invoke(app, shlex.split(command)[1:])
        assert done.exit_code == 0, done.output
    assert "updates-2" in done.stdout
