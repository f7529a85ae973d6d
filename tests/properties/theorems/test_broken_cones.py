"""No action comes of a cone that the store no longer holds as it was written."""

import json
import random
from unittest import mock

import pytest
from breaking import DAMAGES, damage, overwrite_on_disk, reopened
from support import ACT, BASE, meaning, purpose, reading, readings, records, rightful

from rightful import Ledger, RightfulError
from rightful.ledger.cones import cone

HOUR = {"window": "1h", "compose": "sum"}
OVER_20 = {"when": "?x > 20", "reversibility": "irreversible", "approval": "none"}
TRUSTED = {"sample": {"of": "reading", "trust": 1}}
SECTIONS = {"evidence": TRUSTED, "aggregate": HOUR, "actions": {"act": OVER_20}}
SUMMING = purpose(**SECTIONS)


def fill(ledger, summing=SUMMING):
    """Twenty readings of 1, so that the next one acts. Gives the sixth signal, which lies two blocks deep."""
    assert not ledger.run(summing, readings(*[1] * 20), entity="e").actions
    return records(ledger, "Signal")[5]


def assert_refused(summary, entry):
    (rejections,) = summary.rejections
    assert rejections.reason == "broken-cone"
    assert entry in rejections.message and "restore a backup" in rejections.message
    assert not summary.actions
    assert summary.new == summary.rows


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("how", DAMAGES)
def test_a10_no_action_is_emitted_over_a_damaged_entry_inside_a_block(ledger, how, cached):
    entry = damage(ledger, fill(ledger), how)
    with reopened(ledger) as fresh:
        assert_refused((ledger if cached else fresh).run(SUMMING, [reading(21, 1)], entity="e"), entry)


@pytest.mark.parametrize("how", DAMAGES)
def test_a10_damage_is_found_in_a_cone_that_was_whole_at_the_last_action(store, how):
    with Ledger(store) as ledger:
        signal = fill(ledger)
        for minute in (21, 22):
            assert ledger.run(SUMMING, [reading(minute, 1)], entity="e").actions == {"act": 1}
        entry = damage(ledger, signal, how)
        assert_refused(ledger.run(SUMMING, [reading(23, 1)], entity="e"), entry)


def test_damage_is_found_in_an_entry_that_was_uncommitted_at_the_last_action(ledger):
    assert ledger.run(SUMMING, readings(*[1] * 21), entity="e").actions == {"act": 1}
    entry = damage(ledger, records(ledger, "Signal")[5], "altered")
    assert_refused(ledger.run(SUMMING, [reading(21, 1)], entity="e"), entry)


def test_damage_to_the_file_is_found_though_the_page_is_in_memory(ledger):
    entry = overwrite_on_disk(ledger, fill(ledger))
    assert_refused(ledger.run(SUMMING, [reading(21, 1)], entity="e"), entry)


def test_the_command_refuses_in_the_same_words(ledger, tmp_path):
    entry = damage(ledger, fill(ledger), "unreadable")
    (tmp_path / "purpose.json").write_text(json.dumps(BASE | SECTIONS))
    (tmp_path / "next.jsonl").write_text(json.dumps(reading(21, 1)))
    done = rightful("run", "purpose.json", "next.jsonl", "--entity", "e", "--store", ledger.folder, cwd=tmp_path)
    summary = ledger.run(SUMMING, [reading(22, 1)], entity="e")
    assert_refused(summary, entry)
    assert summary.rejections[0].message in done.stdout
    assert "Actions" not in done.stdout
    with reopened(ledger) as fresh:
        assert summary.rejections[0].message in str(fresh.why(summary.latest_result))


def test_a10_no_action_is_approved_into_being_or_asked_for_on_a_broken_cone(ledger):
    asking = purpose(evidence=TRUSTED, aggregate=HOUR, actions={"act": OVER_20 | {"approval": "operator"}})
    signal = fill(ledger, asking)
    ledger.run(asking, [reading(21, 1)], entity="e")
    ledger.approvals.enrol("lead")
    (request,) = ledger.approvals.list()
    entry = damage(ledger, signal, "altered")
    continuation = ledger.approvals.approve(request.id, by="lead")
    assert continuation.outcome == "rejected"
    assert entry in str(ledger.why(continuation.result))
    assert_refused(ledger.run(asking, [reading(22, 1)], entity="e"), entry)
    assert ledger.approvals.list() == []
    assert records(ledger, "Action") == []


@pytest.mark.parametrize("aggregate", [HOUR, HOUR | {"compose": "percentile", "percentile": 50}])
def test_rows_go_on_arriving_and_actions_resume_once_the_window_has_passed(ledger, aggregate):
    positive = purpose(aggregate=aggregate, actions={"act": ACT})
    ledger.run(positive, readings(*[1] * 20), entity="e")
    entry = damage(ledger, records(ledger, "Signal")[5], "unreadable")
    with reopened(ledger) as fresh:
        # The damaged signal is of minute 5, and its block of four ends at minute 7.
        assert_refused(fresh.run(positive, [reading(n, 1) for n in range(20, 67)], entity="e"), entry)
        assert fresh.run(positive, [reading(67, 1)], entity="e").actions == {"act": 1}


def test_damage_to_the_live_state_stops_the_run_and_a_restored_store_takes_the_row(ledger, tmp_path):
    fill(ledger)
    ledger.copy(tmp_path / "backup")
    entry = damage(ledger, records(ledger, "Signal")[-1], "altered")
    ledger.close()
    with reopened(ledger) as fresh:
        with pytest.raises(RightfulError, match=f"{entry}.*restore a backup"):
            fresh.run(SUMMING, [reading(21, 1)], entity="e")
        assert fresh.run(purpose(version="2", **SECTIONS), readings(*[1] * 21), entity="e").actions == {"act": 1}
    with Ledger(tmp_path / "backup") as backup:
        backup.copy(ledger.folder, replace=True)
    with reopened(ledger) as restored:
        assert restored.run(SUMMING, [reading(21, 1)], entity="e").actions == {"act": 1}
        assert restored.verify().ok and restored.replay().ok


@pytest.mark.parametrize("seed", range(8))
def test_a10_an_action_is_emitted_exactly_when_its_cone_avoids_the_damage(tmp_path, seed):
    """A twin store, which is not damaged, says what the cone is."""
    chance = random.Random(seed)
    averaging = purpose(
        features={"mean": {"of": "sample", "value": "AVG(?value)", "over": "7m"}},
        meaning=meaning("?mean"),
        aggregate={"window": "9m"},
        actions={"act": ACT},
    )
    with Ledger(tmp_path / "damaged") as ledger, Ledger(tmp_path / "twin") as twin:
        rows = readings(*[1] * 31)
        ledger.run(averaging, rows[:30], entity="e", batch=chance.randint(1, 9))
        twin.run(averaging, rows, entity="e")
        minute = chance.randrange(10, 22)
        damage(ledger, records(ledger, "Evidence")[minute], chance.choice(DAMAGES))
        runs = {record.iri.transaction for record in cone(twin.session.view(), records(twin, "Action")[-1])}
        in_cone = records(twin, "Evidence")[minute].iri.transaction in runs
        assert in_cone == (minute > 15)
        assert bool(ledger.run(averaging, rows[30:], entity="e").actions) != in_cone


def test_quiet_rows_read_no_cone_and_what_actions_read_does_not_grow_with_history(ledger):
    acting = purpose(aggregate={"window": "10m"}, actions={"act": ACT})
    ledger.run(acting, readings(-1), entity="e")
    journal = ledger.session.journal()
    with mock.patch.object(journal, "fingerprints", wraps=journal.fingerprints) as fingerprints:
        ledger.run(acting, [reading(n, -1) for n in range(1, 20)], entity="e")
        assert not fingerprints.called
        assert ledger.run(acting, [reading(n, 1) for n in range(40, 190)], entity="e", batch=3).actions["act"] == 150
    assert 10 < max(len(call.args[0]) for call in fingerprints.call_args_list) < 50


def test_a_replay_is_not_upset_by_a_ground_that_was_erased_afterwards(ledger):
    related = purpose(
        attributes={"limit": "number"},
        relationships=["site"],
        meaning=meaning("?value + ?site_limit"),
        aggregate=HOUR,
        actions={"act": ACT},
    )
    for site in ("north", "south"):
        ledger.register(site, attributes={"limit": 1.0})
    for minute, site in enumerate(("north", "south")):
        ledger.register("e", relationships={"site": site})
        assert ledger.run(related, [reading(minute, 1)], entity="e").actions == {"act": 1}
    ledger.approvals.enrol("officer", ["eraser"])
    erasure = ledger.erase("north", "Closed", confirm=True, by="officer")
    assert [finding.run for finding in ledger.replay().findings] == [erasure.id.transaction]
