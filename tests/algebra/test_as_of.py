from datetime import UTC, datetime, timedelta

import pytest
from support import ACT, minute, purpose, reading, readings, records

from rightful import BadInput, Ledger
from rightful.journal.journal import Journal

ALERT = {"actions": {"go": ACT}, "aggregate": {"window": "1m"}}


def stood(ledger, entity="e", **options):
    """The ids of the result and of the latest action."""
    (case,) = ledger.why(entity=entity, **options).because
    return tuple(each.id for each in case.because)


def results(ledger):
    return [each.iri for each in records(ledger) if each.type in ("alg:Action", "alg:Deferral")]


@pytest.mark.parametrize("others", [0, 12])
def test_at_gives_what_stood_at_each_event_time(ledger, others):
    ledger.run(purpose(**ALERT), readings(-1, 1, -1, -1, 1, -1), entity="e")
    own = results(ledger)
    ledger.run(purpose(**ALERT), readings(*[1] * others), entity="another")
    expected = [(None, None), *zip(own, [None, own[1], own[1], own[1], own[4], own[4]], strict=True)]
    assert [stood(ledger, at=minute(n)) for n in range(-1, 6)] == expected
    assert [stood(ledger, at=minute(n + 0.5)) for n in range(-1, 6)] == expected
    assert stood(ledger) == expected[-1]
    assert stood(ledger, at="2026-03-02 00:01") == stood(ledger, at="2026-03-02T01:01+01:00") == expected[2]


def test_a_late_row_counts_by_the_clock_but_was_not_known_before_it_came(ledger):
    alert, before = purpose(actions={"go": ACT}), datetime.now(UTC)
    ledger.run(alert, [reading(5, 0)], entity="e")
    between = datetime.now(UTC)
    ledger.run(alert, [reading(4, 100)], entity="e")
    first, late = results(ledger)
    assert [stood(ledger, at=minute(n)) for n in (4, 5)] == [(None, None), (late, late)]
    known = [stood(ledger, known_at=time) for time in (before, between, datetime.now(UTC))]
    assert known == [(None, None), (first, None), (late, late)]


def test_a_retraction_moves_no_clock_and_is_hidden_until_it_was_known(ledger):
    ledger.run(purpose(**ALERT), readings(1), entity="e")
    before = datetime.now(UTC)
    for kind in ("RawData", "Evidence", "Signal"):
        ledger.retract(records(ledger, kind)[0].iri, "a loose cable")
    after = datetime.now(UTC)
    ledger.run(purpose(**ALERT), [reading(5, -1)], entity="e")
    action, deferral = results(ledger)
    assert [stood(ledger, at=minute(n)) for n in (-1, 4, 5)] == [(None, None), (action, action), (deferral, action)]
    assert stood(ledger, known_at=before) == stood(ledger, known_at=after) == (action, action)
    asked = [{"known_at": before}, {"known_at": after}, {"at": minute(0)}]
    assert ["a loose cable" in str(ledger.why(entity="e", **each)) for each in asked] == [False, True, True]


@pytest.mark.parametrize("approve", [True, False])
def test_an_answer_counts_from_its_own_time_which_may_be_ahead_of_the_clock(ledger, approve):
    gated = purpose(actions={"go": ACT | {"approval": "operator"}})
    ledger.run(gated, readings(1), entity="e")
    (request,) = records(ledger, "QueueEntry")
    ledger.approvals.enrol("ann")
    answered = records(ledger, "RawData")[0].received_at + timedelta(minutes=30)
    with Ledger(ledger.folder, clock=lambda: answered) as later:
        answer = (later.approvals.approve if approve else later.approvals.deny)(request.iri, by="ann")
    action = answer.result if approve else None
    assert stood(ledger, at=minute(29)) == (request.iri, None)
    assert stood(ledger, at=minute(30)) == stood(ledger, known_at=answered) == (action or request.iri, action)
    assert ledger.trace(answer.approval).cone == []
    ledger.run(gated, [reading(1, 1), reading(2, 1)], entity="e")
    for n in range(3):
        result, latest = stood(ledger, at=minute(n))
        assert (ledger.why(result).facts["prov:generatedAtTime"], latest) == (minute(n), None)
    assert stood(ledger, at=minute(30))[1] == action


def test_any_identifier_finds_the_cases_of_every_purpose_or_of_one(ledger):
    ledger.register("e", identifiers=["SN/1"])
    ledger.declare(purpose(purpose="idle"))
    for each in (purpose(), purpose(version="2"), purpose(purpose="test-too")):
        ledger.run(each, readings(1), entity="e")

    def cases(name):
        return [each.text for each in ledger.why(entity="SN/1", purpose=name).because]

    assert cases(None) == ["test-too@1", "test@1", "test@2"]
    assert (cases("test"), cases("test@2"), cases("idle")) == (["test@1", "test@2"], ["test@2"], ["no case under idle"])


def test_the_past_is_searched_and_not_scanned(ledger, monkeypatch):
    ledger.run(purpose(**ALERT), readings(1, *[-1] * 255), entity="e")
    first, read, by_version = ledger.actions()[0].iri, [], Journal.entry_by_version
    monkeypatch.setattr(Journal, "entry_by_version", lambda *given: read.append(1) or by_version(*given))
    assert stood(ledger, at=minute(130))[1] == stood(ledger, known_at=datetime.now(UTC))[1] == first
    assert len(read) <= 2 * 10


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"entity": "f"}, "unknown-entity"),
        ({"entity": "\udcff"}, "unknown-entity"),
        ({"entity": "e", "purpose": "tes"}, "unknown-purpose"),
        ({"entity": "e", "at": "yesterday"}, "bad-time"),
        ({"entity": "e", "known_at": ""}, "bad-time"),
        ({"entity": "e", "at": minute(0), "known_at": minute(0)}, "conflicting-options"),
        ({"entity": "e", "id": "abcd"}, "conflicting-options"),
        ({"at": minute(0)}, "no-entity"),
    ],
)
def test_a_question_that_has_no_answer_is_bad_input(ledger, options, code):
    ledger.run(purpose(), readings(1), entity="e")
    with pytest.raises(BadInput) as refused:
        ledger.why(**options)
    assert refused.value.code == code
