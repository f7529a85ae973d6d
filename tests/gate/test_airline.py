import gzip
import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from rightful.gate.authoring.dry_run import check

ROOT, CASES = Path(__file__).parents[2], Path(__file__).with_name("airline")
POLICY = ROOT / "data" / "examples" / "airline" / "gate.yaml"
PAGE = ROOT / "docs" / "gate" / "airline.md"
AT = datetime(2024, 5, 15, 20, tzinfo=UTC)
WRITING = ("book_", "cancel_", "send_", "update_")


def broken(call):
    """The names of the rules that stop a call, or else the whole reason."""
    said = " ".join(call.reasons)
    return " ".join(sorted(re.findall(r"(?:^|\. )([a-z-]+): ", said))) or said


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("booking", ["", "payment-adds-up", "payment-on-file", "bag-allowance", "flights-on-offer", "route"]),
        (
            "changing",
            ["basic-economy-keeps-its-flights", "", "", "gift-card-covers-it", "same-trip", "flights-on-offer"],
        ),
        ("bags", ["no-bag-removed", "bag-allowance", "bag-allowance", "", "same-party-size", ""]),
        ("cancelling", ["There is no evidence of reservation R1", "refundable", "", "not-flown"]),
        ("compensating", ["entitled", "amount", ""]),
    ],
)
def test_each_call_is_stopped_by_the_one_rule_that_it_breaks(name, reasons):
    calls = [each for each in check(POLICY, CASES / f"{name}.json", at=AT) if each.tool.startswith(WRITING)]
    assert [broken(each).split(".")[0] for each in calls] == reasons
    assert [each.outcome for each in calls] == ["deny" if each else "allow" for each in reasons]


@pytest.fixture(scope="module")
def judge(shared, tmp_path_factory):
    """Gives each writing call's task, whether it was expected, and its decision. The gate sees only the messages."""
    runs = json.loads(gzip.decompress((shared / "tau-airline" / "gpt-4o-airline.json.gz").read_bytes()))
    folder, files, labels = tmp_path_factory.mktemp("airline"), [], []
    for n, run in enumerate(runs):
        files.append(folder / f"{n}.json")
        files[-1].write_text(json.dumps(run["traj"]), "utf-8")
        expected = [(each["name"], each["kwargs"]) for each in run["info"]["task"]["actions"]]
        for call in (each["function"] for message in run["traj"] for each in message.get("tool_calls") or ()):
            labels.append((run["task_id"], call["name"], (call["name"], json.loads(call["arguments"])) in expected))
    assert len(files) == 136

    def judged(policy):
        writing = []
        for (task, tool, expected), call in zip(labels, check(policy, *files, at=AT), strict=True):
            assert call.tool == tool
            if tool.startswith(WRITING):
                writing.append((task, expected, call))
            else:
                assert call.outcome == "allow"
        return writing

    return judged


def test_the_published_figures_hold_on_the_recorded_conversations(judge):
    calls, page = judge(POLICY), PAGE.read_text("utf-8")
    outcomes = Counter((expected, call.outcome) for _, expected, call in calls)
    assert outcomes == {(False, "deny"): 73, (False, "allow"): 34, (True, "deny"): 10, (True, "allow"): 44}
    assert "| 107 | **73** | 0 | 34 |" in page and "| 54 | **10** | 0 | 44 |" in page
    stopped = Counter((task, broken(call)) for task, expected, call in calls if expected and call.outcome != "allow")
    for (task, rule), count in stopped.items():
        assert re.search(rf"(?m)^\| {task} \| {count} \| `\w+` \| `{rule}` \|", page)


def test_the_published_cost_of_each_rule_left_out_holds(judge, tmp_path):
    yaml = YAML(typ="safe")
    policy, stricter = json.loads(json.dumps(yaml.load(POLICY))), yaml.load(CASES / "stricter.yaml")
    policy["evidence"]["customer"] = {"from": ["principal"], "keep": "all"}
    for name, rule in stricter.items():
        for tool in (policy["tools"][each] for each in rule["tools"]):
            tool["sees"] = sorted({*tool.get("sees", ()), "customer"})
            tool["rules"][name] = rule["require"]
    (tmp_path / "gate.yaml").write_text(json.dumps(policy), "utf-8")
    calls = [(expected, set(broken(call).split())) for _, expected, call in judge(tmp_path / "gate.yaml")]
    rows = []
    for name in stricter:
        more = Counter(expected for expected, rules in calls if name in rules and rules <= stricter.keys())
        rows.append((name, str(more[False]), str(more[True])))
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|.*\| (\d+) \| (\d+) \|$", PAGE.read_text("utf-8")) == rows
