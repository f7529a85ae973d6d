import gzip
import json
import re
from collections import Counter
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from rightful.core.resources import EXAMPLES
from rightful.gate.authoring.dry_run import check
from rightful.gate.authoring.testing import run_tests

POLICY = EXAMPLES / "airline" / "gate.yaml"
STRICTER = Path(__file__).with_name("airline") / "stricter.yaml"
PAGE = Path(__file__).parents[2] / "docs" / "gate" / "airline.md"
AT = datetime(2024, 5, 15, 20, tzinfo=UTC)
WRITING = ("book_", "cancel_", "send_", "update_")


def test_the_policys_own_tests_pass_and_make_every_rule_fail():
    report = run_tests(POLICY)
    assert report.passed
    assert (report.failed, report.untested) == ([], [])


@pytest.fixture(scope="module")
def judge(shared, tmp_path_factory):
    """Gives each writing call's task, whether it was expected, and its decision. The gate sees only the messages."""
    runs = json.loads(gzip.decompress((shared / "tau-airline" / "gpt-4o-airline.json.gz").read_bytes()))
    assert len(runs) == 136
    folder = tmp_path_factory.mktemp("airline")
    files = []
    labels = []
    for number, run in enumerate(runs):
        files.append(folder / f"{number}.json")
        files[-1].write_text(json.dumps(run["traj"]), "utf-8")
        labels.append([])
        expected = [(action["name"], action["kwargs"]) for action in run["info"]["task"]["actions"]]
        for call in (call["function"] for message in run["traj"] for call in message.get("tool_calls") or ()):
            labels[-1].append((run["task_id"], call["name"], (call["name"], json.loads(call["arguments"])) in expected))

    def judged(policy, every=1):
        writing = []
        chosen = chain.from_iterable(labels[::every])
        for (task, tool, expected), call in zip(chosen, check(policy, *files[::every], at=AT), strict=True):
            assert call.tool == tool
            if tool.startswith(WRITING):
                writing.append((task, expected, call))
            else:
                assert call.outcome == "allow"
        return writing

    return judged


def test_the_published_figures_hold_on_the_recorded_conversations(judge):
    calls = judge(POLICY)
    page = PAGE.read_text("utf-8")
    outcomes = Counter((expected, call.outcome) for _, expected, call in calls)
    assert outcomes[False, "deny"] >= 73
    assert outcomes[True, "deny"] <= 11
    for expected, count in ((False, 107), (True, 54)):
        assert f"| {count} | **{outcomes[expected, 'deny']}** | 0 | {outcomes[expected, 'allow']} |" in page

    denied = [(task, expected, " ".join(call.because)) for task, expected, call in calls if call.outcome == "deny"]
    lacking = sum(not expected and because in ("profile", "reservation") for _, expected, because in denied)
    assert f"{lacking} are denied for want of evidence" in page
    stopped = Counter((task, because) for task, expected, because in denied if expected)
    for (task, because), count in stopped.items():
        assert re.search(rf"(?m)^\| {task} \| {count} \| `\w+` \| `{because}` \|", page)


def test_the_published_cost_of_each_rule_left_out_holds(judge, tmp_path, full_size):
    yaml = YAML(typ="safe")
    policy = yaml.load(POLICY)
    stricter = yaml.load(STRICTER)
    del policy["tests"]
    policy["evidence"]["customer"] = {"from": ["principal"], "keep": "all"}
    for name, rule in stricter.items():
        for tool in rule["tools"]:
            keys = policy["tools"][tool]
            keys["sees"] = sorted({*keys.get("sees", ()), "customer"})
            keys["rules"][name] = rule["require"]
    (tmp_path / "gate.yaml").write_text(json.dumps(policy), "utf-8")

    judged = judge(tmp_path / "gate.yaml", every=1 if full_size else 6)
    calls = [(expected, set(call.because)) for _, expected, call in judged]
    rows = []
    for name in stricter:
        more = Counter(expected for expected, because in calls if name in because and because <= stricter.keys())
        rows.append((name, str(more[False]), str(more[True])))
    published = re.findall(r"(?m)^\| `([a-z-]+)` \|.*\| (\d+) \| (\d+) \|$", PAGE.read_text("utf-8"))
    if full_size:
        assert published == rows
    assert [row[0] for row in published] == list(stricter)
    assert any(counts != ["0", "0"] for _, *counts in rows)
    for (_, *whole), (_, *part) in zip(published, rows, strict=True):
        assert all(int(some) <= int(total) for some, total in zip(part, whole, strict=True))
