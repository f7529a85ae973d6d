import shutil

import apsw
import pytest
from support import ACT, purpose, readings, records

from rightful import BadInput, Ledger
from rightful.algebra.operators import aggregation


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("demo")) as ledger:
        ledger.demo()
        yield ledger


def test_why_defaults_to_the_latest_action_and_takes_a_prefix(demo):
    action = demo.actions()[-1]
    typed = [
        None,
        action.iri,
        f"<{action.iri}>",
        action.iri.transaction[:8].upper(),
        action.iri.transaction[:8] + "/action",
    ]
    assert {demo.why(id).id for id in typed} == {action.iri}


def test_why_shows_every_signal_when_asked(demo):
    (aggregate,) = (each for each in demo.why(complete=True).because if each.label == "aggregate")
    assert len(aggregate.because) == aggregate.facts["count"] == 3


def test_every_result_is_explained_down_to_an_input_line(demo):
    for record in {(each.type, each.get("alg:reason")): each for each in records(demo)}.values():
        answer = str(demo.why(record.iri))
        if record.grounds and record.type not in ("alg:Window", "alg:WindowBlock"):
            assert "reports.jsonl line" in answer, answer


@pytest.mark.parametrize(
    ("id", "code"), [("nonsense", "bad-id"), ("0" * 32, "unknown-id"), ("{}/Signal9", "unknown-id")]
)
def test_a_wrong_id_is_bad_input(demo, id, code):
    with pytest.raises(BadInput) as refused:
        demo.why(id.format(demo.actions()[0].iri.transaction))
    assert refused.value.code == code


@pytest.mark.parametrize(
    ("damage", "position", "words"),
    [
        ("UPDATE entries SET version = 99 WHERE position = 30", 30, "header was changed"),
        ("UPDATE entries SET body = (SELECT body FROM entries WHERE position = 31) WHERE position = 30", 30, "content"),
        ("UPDATE entries SET body = x'00' WHERE position = 30", 30, "damaged"),
        ("DELETE FROM entries WHERE position = 30", 31, "removed or moved"),
        ("UPDATE entries SET position = 999 WHERE position = 30", 31, "removed or moved"),
        ("UPDATE subjects SET name = 'purpose/other' WHERE name LIKE 'purpose/%'", 1, "renamed"),
        ("DELETE FROM live WHERE slot = 'acted/pause'", None, "`live`"),
        ("INSERT INTO grounds VALUES (1, 2)", None, "`grounds`"),
        ("DELETE FROM listed", None, "`listed`"),
    ],
)
def test_verify_names_the_first_thing_that_is_wrong(demo, tmp_path, damage, position, words):
    assert demo.verify().ok
    demo.close()
    copy = shutil.copytree(demo.folder, tmp_path / "copy")
    database = apsw.Connection(str(copy / "journal.sqlite"))
    database.execute(f"DROP TRIGGER entries_no_update; DROP TRIGGER entries_no_delete; {damage}")
    database.close()
    with Ledger(copy) as damaged:
        (finding,) = damaged.verify().findings
    assert (finding.position, words in finding.problem) == (position, True)


def test_replay_reports_the_entries_that_other_logic_would_change(ledger, monkeypatch):
    ledger.run(purpose(actions={"go": ACT}, aggregate={"min-signals": 3}), readings(1, 1, 1, 1), entity="e")
    assert (ledger.replay().ok, ledger.replay().entries) == (True, 6)
    monkeypatch.setattr(aggregation, "_confidence", lambda *_: 0.9)
    findings = ledger.replay().findings
    assert [finding.position for finding in findings] == [5, 6]
    assert "Action1, AggregatedMeaning1" in findings[0].problem
