"""Reference material is evidence only under the anchor of an event, and the evidence rests on both."""

from datetime import UTC, datetime, timedelta

import pytest
from support.sums import purpose, reading, sums_of

from rightful import BadInput, Ledger
from rightful.core.iris import SCHEME, Iri

LOOKUP = 'lookups: {listed: "{ ?row cap:fridge ?entity ; cap:max_temp ?listed }"}'
FIELDS = "{v: {type: number, lookup: listed}}"
START = datetime(2024, 5, 4, 1, tzinfo=UTC)


@pytest.fixture
def clock():
    return [START]


@pytest.fixture
def ledger(tmp_path, clock):
    (tmp_path / "limits.csv").write_text("fridge,max temp\nx,6.5\nword,high\ntwice,1\ntwice,2\n")
    with Ledger(tmp_path / "store", clock=lambda: clock[0]) as ledger:
        ledger.load(tmp_path / "limits.csv", rows="cap")
        yield ledger
        assert ledger.replay().problems == 0


def test_a_row_prompts_the_material_and_a_retraction_of_it_reaches_the_evidence(ledger, tmp_path):
    path = purpose(tmp_path, "a", fields=FIELDS, more=LOOKUP)
    ledger.register("x")
    ledger.declare(path)
    assert not ledger.impact("limits@1").signals

    # The rows' own column v is not read.
    assert sums_of(ledger, path, [reading(0, 99), reading(1, 99)], entity="x") == [6.5 + 6.5]

    evidence = ledger.session.view().record(Iri(f"{SCHEME}{ledger.actions()[0].iri.transaction}/Evidence1"))
    assert {ground.kind for ground in evidence.grounds} == {"RawData", "Event", "Load"}
    assert len(ledger.retract("limits@1", "Wrong").actions) == 1
    (tmp_path / "limits.csv").write_text("fridge,max temp\nx,11\n")
    ledger.load(tmp_path / "limits.csv", rows="cap")
    assert sums_of(ledger, path, [reading(2, 0)], entity="x") == [11]
    assert ledger.validate().conforms


def test_a_schedule_prompts_the_material(ledger, tmp_path, clock):
    path = purpose(tmp_path, "a", fields=FIELDS, more=LOOKUP + "\nentities: {x: {}}")
    path.write_text(path.read_text().replace("time: at", "every: 10m"))
    ledger.declare(path)
    clock[0] += timedelta(minutes=25)
    ledger.tick()
    assert [action.arguments["sum"] for action in ledger.actions()] == [6.5 + 6.5]


@pytest.mark.parametrize(
    ("entity", "reason"), [("absent", "not-admitted"), ("word", "wrong-value-type"), ("twice", "rule-error")]
)
def test_material_that_is_missing_or_unfit_is_not_admitted(ledger, tmp_path, entity, reason):
    summary = ledger.run(purpose(tmp_path, "a", fields=FIELDS, more=LOOKUP), [reading(0, 99)], entity=entity)
    assert [(rejection.step, rejection.reason) for rejection in summary.rejections] == [("evidence", reason)]


def test_a_field_names_a_declared_lookup(ledger, tmp_path):
    with pytest.raises(BadInput, match="no lookup named 'listed'"):
        ledger.declare(purpose(tmp_path, "a", fields=FIELDS))


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("limits.csv", "fridge,max temp\nx,1\ny,2\nz,3,4\n", "line 4"),
        ("limits.csv", "fridge,max temp\n", "no rows"),
        ("limits.jsonl", '{"fridge": "x", "max": [1]}\n', "Load such data as RDF"),
    ],
)
def test_a_list_that_is_not_whole_does_not_come_into_force(ledger, tmp_path, name, text, problem):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=problem):
        ledger.load(tmp_path / name, rows="cap")
    assert [load.version for load in ledger.loads()] == ["1"]
