"""What carries over between the versions of a purpose. Expected values are sums worked out here, or a new store's."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rightful import Ledger
from rightful.algebra import emissions, records, versions
from rightful.graph import turtle

START = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=50)
PURPOSE = """
purpose: oven
version: {version}
events:
  reading: {{time: at, {key} fields: {{v: number}}}}
evidence:
  sample: {{of: reading, {admit}}}
claims:
  hot: {{of: sample, supports: "?v > {hot}", last: 3, min-support: 2}}
features:
  total: {{value: "SUM(?v)", of: sample, over: 24h}}
meaning:
  axes:
    heat: {{range: [0, 1000], value: "?v"}}
    alarm: {{range: [0, 1], value: "IF(?hot, 1, 0)"}}
aggregate: {{window: 2h}}
actions: {actions}
"""
PAY = '{pay: {when: "?heat > 1", approval: none}}'
COOLED = '{pay: {when: "?heat > 1", approval: none, cooldown: 7d}}'


def row(minute, value, **more):
    return {"at": (START + timedelta(minutes=minute)).isoformat(), "v": value, **more}


@pytest.fixture
def run(tmp_path):
    """Run rows under a version of the purpose, in the store `run.ledger` unless another is given."""

    def run(version, *rows, actions="{}", hot=5, key="", admit="", ledger=None):
        file = tmp_path / "oven.yaml"
        file.write_text(PURPOSE.format(version=version, actions=actions, hot=hot, key=key, admit=admit))
        return (ledger or run.ledger).run(file, list(rows), entity="oven-1")

    with Ledger(tmp_path / "store") as run.ledger:
        yield run
        assert run.ledger.replay().problems == 0


def stored(ledger, kind, after=0):
    entries = ledger.session.journal().entries(after)
    read = [record for entry in entries for record in turtle.read(entry.header.transaction, entry.body.turtle)]
    return [record for record in read if isinstance(record, kind)]


def total(ledger):
    return stored(ledger, records.Feature)[-1].value


def is_hot(ledger):
    return stored(ledger, records.Meaning)[-1].axes["alarm"] == 1


def carry_out(ledger, folder, purpose):
    policy = folder / "gate.yaml"
    policy.write_text(f"tools:\n  pay: {{mode: allow, entity: oven, emitted: {{purpose: {purpose}, action: pay}}}}\n")
    return ledger.gate(policy).decide("pay", {"oven": "oven-1"}).attempt is not None


def test_a_cooldown_binds_a_new_version_and_an_older_one(run):
    assert not run("1.0.0", row(0, 0), actions=COOLED).actions
    assert run("1.0.1", row(1, 5), actions=COOLED).actions == {"pay": 1}
    assert run("1.0.2", row(2, 5), actions=COOLED).outcomes == {"blocked": 1}
    assert run("1.0.0", row(3, 5), actions=COOLED).outcomes == {"blocked": 1}


def test_a_new_version_reads_the_time_since_an_emission_and_takes_it_back_once(run):
    actions = PAY[:-1].replace("?heat > 1", "?heat > 8") + ', undo: {when: "COALESCE(?since_pay, 0) >= 120", '
    actions += "retracts: pay, approval: none}}"
    run("1.0.0", row(0, 9), actions=actions)
    assert run("1.0.1", row(1, 0), row(2, 0), actions=actions).actions == {"undo": 1}
    assert not run("1.0.0", row(3, 0), actions=actions).actions
    paid, undone = run.ledger.actions()
    assert undone.retracts == paid.iri


def test_a_denial_binds_a_new_version(run):
    actions = '{pay: {when: "?heat > 1"}}'
    run("1.0.0", row(0, 5), actions=actions)
    run.ledger.approvals.enrol("owner")
    run.ledger.approvals.deny(run.ledger.approvals.list()[0].id, by="owner")
    run("1.0.1", row(1, 5), actions=actions)
    assert stored(run.ledger, records.Block)[-1].reason == "denied"


def test_unchanged_claims_and_windows_carry_over_but_no_signal_does(run):
    run("1.0.0", row(0, 6), row(1, 7))
    run("1.0.1", row(2, 1))
    assert total(run.ledger) == 6 + 7 + 1
    assert is_hot(run.ledger)
    assert stored(run.ledger, records.AggregatedMeaning)[-1].count == 1
    assert "from oven-1 under oven@1.0.0" in str(run.ledger.why(stored(run.ledger, records.Claim)[-1].iri))
    assert run.ledger.validate().conforms


def test_a_changed_definition_starts_afresh(run):
    run("1.0.0", row(0, 6), row(1, 7))
    run("1.0.1", row(2, 8), hot=4)
    assert total(run.ledger) == 21
    assert not is_hot(run.ledger)
    run("1.0.2", row(3, 9), admit='admit: "?v > 0"')
    assert total(run.ledger) == 9


def test_going_back_takes_in_what_came_meanwhile(run):
    run("1.0.0", row(0, 1))
    run("1.0.1", row(1, 2), row(2, 4))
    run("1.0.0", row(3, 8))
    assert total(run.ledger) == 15
    run("1.0.1", row(3, 8), row(4, 16))
    assert total(run.ledger) == 31


def test_a_carried_row_that_comes_again_counts_once(run):
    run("1.0.0", row(0, 6), row(1, 1))
    run("1.0.1", row(2, 2))
    run("1.0.1", row(0, 6), row(1, 1), row(3, 3))
    assert total(run.ledger) == 12
    assert not any(claim.status == "active" for claim in stored(run.ledger, records.Claim))


def test_a_correction_supersedes_a_carried_row(run):
    run("1.0.0", row(0, 1, k="a"), row(1, 2, k="b"), key="key: k,")
    run("1.0.1", row(2, 4, k="a"), row(3, 8, k="b"), key="key: k,")
    assert total(run.ledger) == 12
    run("1.0.0", row(4, 16, k="c"), key="key: k,")
    assert total(run.ledger) == 28


@pytest.mark.parametrize("kind", [records.RawData, records.Evidence])
@pytest.mark.parametrize("is_carried_first", [True, False])
def test_a_retraction_reaches_what_was_carried(run, kind, is_carried_first):
    run("1.0.0", row(0, 6), row(1, 7))
    if is_carried_first:
        run("1.0.1", row(2, 0))
    run.ledger.retract(stored(run.ledger, kind)[1].iri, "A faulty probe")
    run("1.0.1", row(3, 1))
    assert total(run.ledger) == 6 + 1
    assert not is_hot(run.ledger)


@pytest.mark.parametrize("seed", range(4))
def test_the_same_rows_again_conclude_what_a_new_store_does_and_emit_nothing(run, tmp_path, seed):
    chance = random.Random(seed)
    rows = [row(number // 2 + chance.choice([0, 0, 0, -2]), chance.randrange(4, 8)) for number in range(14)]
    emitted = run("1.0.0", *rows, actions=PAY).actions
    before = run.ledger.session.journal().last_position()
    assert emitted
    assert not run("1.0.1", *rows, actions=PAY).actions
    with Ledger(tmp_path / "new") as new:
        run("1.0.1", *rows, actions=PAY, ledger=new)
        for kind, attribute in [(records.Feature, "value"), (records.AggregatedMeaning, "axes")]:
            expected = [getattr(record, attribute) for record in stored(new, kind)]
            assert [getattr(record, attribute) for record in stored(run.ledger, kind, before)] == expected


def test_the_version_in_force_carries_out_an_emission_that_it_agrees_with_once(run, tmp_path):
    run("1.0.0", row(0, 5), actions=PAY)
    run("1.0.1", actions=PAY)
    assert not carry_out(run.ledger, tmp_path, "oven")
    run("1.0.1", row(0, 5), actions=PAY)
    assert carry_out(run.ledger, tmp_path, "oven")
    assert not carry_out(run.ledger, tmp_path, "oven@1.0.0")


def test_a_version_that_needs_approval_does_not_take_up_an_unapproved_emission(run, tmp_path):
    run("1.0.0", row(0, 5), actions=PAY)
    run("1.0.1", row(0, 5), actions='{pay: {when: "?heat > 1"}}')
    assert not carry_out(run.ledger, tmp_path, "oven")


def test_a_store_of_the_first_release_acts_once_for_each_row(run, tmp_path, monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr("rightful.ledger.writer.revision_of", lambda _: 1)
        first_release.setattr(emissions, "keep_causes", lambda *_: None)
        first_release.setattr(versions, "relate", lambda *_: None)
        for version in ("1.0.0", "1.0.1"):
            assert run(version, row(0, 2), row(1, 3), actions=PAY).actions == {"pay": 2}
    assert carry_out(run.ledger, tmp_path, "oven@1.0.0")
    assert not carry_out(run.ledger, tmp_path, "oven@1.0.1")
    assert run("1.0.2", row(0, 2), row(1, 3), row(2, 4), actions=PAY).actions == {"pay": 1}
