import random

import pytest
from support import ACT, READING, meaning, minute, purpose, reading, readings, reasons, records

from rightful import BadInput, Ledger, algebra
from rightful.ledger.cones import cone

MEAN = {"f": {"of": "sample", "value": "AVG(?value)", "over": "2h"}}
HOT = {"of": "sample", "supports": "?value > 100", "contradicts": "?value < 90"}
CONE = "SELECT DISTINCT $ground ?record { ?record (prov:wasDerivedFrom|prov:hadMember)+ $ground . ?record a alg:%s }"


def last_x(ledger, kind="Signal"):
    return records(ledger, kind)[-1]["axis:x"]


@pytest.mark.parametrize("kind", ["RawData", "Evidence", "Claim", "Signal"])
@pytest.mark.takes_turns("kind")
def test_impact_is_what_the_cone_path_finds_and_nothing_later_rests_on_it(ledger, kind):
    chance = random.Random(kind)
    declared = purpose(
        features=MEAN,
        claims={"hot": HOT | {"last": 3}},
        meaning=meaning("?f + IF(?hot, 1, 0)"),
        actions={"go": ACT},
        policy={"restricted-confidence": 0},
    )
    rows = [reading(n - chance.randint(0, 5), chance.randint(80, 120), row=n) for n in range(90)]
    ledger.run(declared, rows[:60], entity="e")
    ground = records(ledger, kind)[-20].iri
    before = ledger.impact(ground)
    impact = ledger.retract(ground, "The probe was loose")
    assert (before.withdrawal, before.actions) == (None, impact.actions) and impact.entities == ["e"]
    with Ledger(ledger.folder) as other:
        assert other.run(declared, rows[60:], entity="e").actions == {"go": 30}
    for name, found in {"Claim": impact.claims, "Signal": impact.signals, "Action": impact.actions}.items():
        assert {each.id for each in found} == {row["record"] for row in ledger.query(CONE % name, {"ground": ground})}
    assert "UNFIT" in str(ledger.why(impact.actions[0].id)) and "nothing retracted" in str(ledger.why())
    assert ledger.verify().ok and ledger.replay().ok and ledger.validate().conforms


def test_windows_lose_exactly_what_was_withdrawn(ledger):
    declared, values = purpose(features=MEAN, meaning=meaning("?f")), list(range(1, 71))
    ledger.run(declared, readings(*values), entity="e")
    for index in (3, 40):
        ledger.retract(records(ledger, "RawData")[index].iri, "Wrong")
    ledger.run(declared, reading(70, 0), entity="e")
    assert last_x(ledger) == pytest.approx((sum(values) - 4 - 41) / 69)
    assert records(ledger, "AggregatedMeaning")[-1]["alg:count"] == 1
    assert len(cone(ledger.session.view(), records(ledger, "Signal")[-1])) < 69 * 4


def test_a_field_and_a_claim_go_back_to_what_they_were(ledger):
    events = {"reading": {"time": "at", "fields": {"value": {"type": "number", "optional": True}}}}
    declared = purpose(events=events, claims={"hot": HOT}, meaning=meaning("?value + IF(?hot, 0.5, 0)"))
    ledger.run(declared, readings(101, 50, 60), entity="e")
    for raw in records(ledger, "RawData")[1:]:
        ledger.retract(raw.iri, "Wrong")
    ledger.run(declared, reading(3, None), entity="e")
    assert last_x(ledger) == 101.5


@pytest.mark.parametrize(("values", "kind", "index"), [((101, 102), "Claim", 1), ((101, 102, 50, 60), "RawData", 1)])
def test_a_claim_does_not_go_back_past_its_own_withdrawal_or_past_good_evidence(ledger, values, kind, index):
    events = {"reading": {"time": "at", "fields": {"value": {"type": "number", "optional": True}}}}
    declared = purpose(events=events, claims={"hot": HOT | {"last": 3}}, meaning=meaning("IF(?hot, 1, 0)"))
    ledger.run(declared, readings(*values), entity="e")
    ledger.retract(records(ledger, kind)[index].iri, "Wrong")
    ledger.run(declared, reading(9, None), entity="e")
    assert last_x(ledger) == 0


def test_retracting_twice_or_the_wrong_thing_writes_nothing(ledger):
    ledger.run(purpose(actions={"go": ACT}), readings(1), entity="e")
    raw = records(ledger, "RawData")[0].iri
    assert ledger.retract(raw, "Once").withdrawal == ledger.retract(raw, "Twice").withdrawal
    for id, reason, words in [
        (ledger.actions()[0].iri, "No", "RawData1"),
        (raw.transaction, "No", "RawData1"),
        (raw, " ", "reason"),
    ]:
        with pytest.raises(BadInput, match=words):
            ledger.retract(id, reason)
    assert len(records(ledger, "Withdrawal")) == 1


def test_a_later_row_with_the_same_key_supersedes(ledger):
    total = {"f": {"of": "sample", "value": "SUM(?value)", "over": "2h"}}
    declared = purpose(events={"reading": READING | {"key": "order"}}, features=total, meaning=meaning("?f"))
    rows = [reading(0, 10, order=1), reading(1, 5, order=2), reading(3, 20, order=1), reading(2, 99, order=1)]
    ledger.run(declared, rows, entity="e")
    raws = [raw.iri for raw in records(ledger, "RawData")]
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == [10, 15, 25]
    stale = [(each["core:withdraws"], each["core:replacedBy"]) for each in records(ledger, "Withdrawal")]
    assert (stale, reasons(ledger, "Rejection")) == ([(raws[0], raws[2]), (raws[3], raws[2])], ["superseded"])
    assert len(ledger.impact(raws[0]).signals) == 2 and ledger.replay().ok


def test_a_retraction_action_takes_back_the_latest_action_once(ledger):
    actions = {"alarm": ACT | {"when": "?x > 5"}, "sorry": ACT | {"when": "?withdrawn_alarm", "retracts": "alarm"}}
    declared = purpose(actions=actions)
    ledger.run(declared, readings(9), entity="e")
    ledger.retract(records(ledger, "Evidence")[0].iri, "Wrong")
    ledger.run(declared, readings(9, 1, 1), entity="e")
    alarm, sorry = ledger.actions()
    assert (sorry["alg:retracts"], reasons(ledger, "Deferral")) == (alarm.iri, ["nothing-to-retract"])
    assert alarm.iri in [each.id for each in ledger.why().because] and ledger.validate().conforms


def test_operators_refuse_what_rests_on_a_withdrawal():
    sandbox, declared = algebra.Sandbox(), purpose(actions={"go": ACT})
    admission = sandbox.start(declared, "e", minute(0))
    raw, event = sandbox.perceive(admission, "reading", {"value": 1.0})
    evidence = [algebra.admit(admission, raw, event, "sample").value]
    context = algebra.assemble_context(admission, evidence)
    signal = algebra.signal(context, event, evidence, []).value
    ready = algebra.action_ready(algebra.aggregate(context, [signal]).value)
    sandbox.retract(raw, "Wrong")
    later = algebra.assemble_context(sandbox.start(declared, "e", minute(1)))
    results = [
        algebra.interpret(later, event, evidence, []),
        algebra.aggregate(later, [signal]),
        algebra.select_action(later, ready),
    ]
    assert [result.reason for result in results] == ["withdrawn"] * 3
    assert algebra.aggregate(later).reason == "empty-window"


def test_a_claim_does_not_come_back_when_later_evidence_contradicts_it_too(ledger):
    declared = purpose(claims={"hot": HOT}, meaning=meaning("IF(?hot, 1, 0)"))
    ledger.run(declared, readings(101, 50, 60), entity="e")
    ledger.retract(records(ledger, "RawData")[1].iri, "Wrong")
    ledger.run(declared, reading(3, 95), entity="e")
    assert last_x(ledger) == 0
