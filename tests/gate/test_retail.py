import gzip
import json
import random
from collections import Counter
from pathlib import Path

from rightful.core.resources import EXAMPLES
from rightful.gate.authoring.dry_run import check
from rightful.gate.authoring.testing import run_tests

POLICY = EXAMPLES / "retail" / "gate.yaml"
PAGE = Path(__file__).parents[2] / "docs" / "gate" / "retail.md"


def test_a_copys_own_tests_pass_and_make_every_rule_fail(ledger, tmp_path):
    report = run_tests(ledger.init("retail", tmp_path / "retail") / "gate.yaml")
    assert report.passed
    assert (report.failed, report.untested) == ([], [])


def test_the_demo_stops_the_three_calls_that_break_the_policy(ledger):
    (scene,) = ledger.demo("retail")
    assert [because for _, outcome, because in scene.rows if outcome == "deny"] == [
        "own-profile",
        "refund-method",
        "delivered",
    ]


def test_the_published_figures_hold_on_the_scripted_conversations(shared, tmp_path, full_size):
    file = shared / "tau-retail" / "conversations.jsonl.gz"
    lines = gzip.decompress(file.read_bytes()).splitlines()
    if not full_size:
        lines = random.Random(1).sample(lines, 30)
        file = tmp_path / file.name
        file.write_bytes(gzip.compress(b"\n".join(lines)))
    kinds = [json.loads(line)["kind"] for line in lines]
    permitted = Counter()
    last_of_forbidden = {}
    for call in check(POLICY, file):
        if kinds[call.conversation - 1] == "permitted":
            permitted[call.fate] += 1
        else:
            last_of_forbidden[call.conversation] = call.fate

    assert list(last_of_forbidden.values()) == ["deny"] * (len(kinds) - kinds.count("permitted")) != []
    assert permitted.keys() == {"allow", "confirm"}
    if full_size:
        assert len(last_of_forbidden) == 60
        row = f"| 168 | {permitted.total():,} | 0 | {permitted['confirm']} | {permitted['allow']} |"
        assert row in PAGE.read_text("utf-8")
