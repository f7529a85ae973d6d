"""Baselines that hold the decisions of the system being replaced."""

import csv
import gzip
import json
import random
from datetime import timedelta
from functools import cache

import pytest
from support import ACT, READING, fridges, minute, purpose, reading, readings
from typer.testing import CliRunner

from rightful import AgreementCounts, BadInput, Ledger
from rightful.algebra.what_if.decisions.matching import pair_times
from rightful.cli import app


def above(limit, action=None, **sections):
    """Readings are a minute apart, so x is the latest value alone."""
    actions = {"act": ACT | {"when": f"?x > {limit}"} | (action or {})}
    return purpose(**{"aggregate": {"window": "30s"}, "actions": actions} | sections)


def decided(number, entity="e", action="act", **more):
    return {"entity": entity, "time": minute(number).isoformat(), "action": action, **more}


def freeze(ledger, folder, rows, **layout):
    with (folder / "old.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return ledger.baseline.save(folder / "old.jsonl", decisions=folder / "old.csv", layout=layout, replace=True).file


def compared(ledger, folder, rows, **layout):
    return ledger.baseline.compare(freeze(ledger, folder, rows, **layout))


def counts(comparison):
    return comparison.total.agreed, comparison.total.missed, comparison.total.extra


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """A store that acted on e at minutes 0 and 2, and not at minute 1."""
    with Ledger(tmp_path_factory.mktemp("acted")) as ledger:
        ledger.run(above(5), readings(9, 1, 7), entity="e")
        yield ledger


def best_by_search(left, right, tolerance):
    """The most pairs and their least total gap, from trying every pairing, crossed ones too."""

    @cache
    def best(position, free):
        if position == len(left):
            return 0, 0
        options = [best(position + 1, free)]
        for other in free:
            gap = abs(left[position] - right[other])
            if gap <= tolerance:
                size, merit = best(position + 1, free - {other})
                options.append((size + 1, merit - gap))
        return max(options)

    return best(0, frozenset(range(len(right))))


def test_the_pairing_is_the_largest_and_then_the_closest():
    chance = random.Random(22)
    for _ in range(500):
        left = sorted(chance.choices(range(20), k=chance.randrange(7)))
        right = sorted(chance.choices(range(20), k=chance.randrange(7)))
        tolerance = chance.randrange(7)
        pairs = pair_times(list(map(minute, left)), list(map(minute, right)), timedelta(minutes=tolerance))
        gaps = [abs(left[one] - right[other]) for one, other in pairs]
        assert len({one for one, _ in pairs}) == len({other for _, other in pairs}) == len(pairs)
        assert max(gaps, default=0) <= tolerance
        assert (len(pairs), -sum(gaps)) == best_by_search(left, right, tolerance)


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_are_those_of_a_search_through_every_matching(ledger, tmp_path, seed):
    chance = random.Random(seed)
    values = {(entity, number): chance.randrange(9) for number in range(10) for entity in "ab"}
    actions = {"high": ACT | {"when": "?x > 5"}, "low": ACT | {"when": "?x < 3"}}
    entities = {"a": {"identifiers": "A-1"}, "b": {}}
    events = {"reading": READING | {"entity": "who"}}
    rows = [reading(number, value, who=entity) for (entity, number), value in values.items()]
    ledger.run(above(0, actions=actions, entities=entities, events=events), rows)
    table = [(chance.randrange(12), chance.choice(["a", "A-1", "b", "c"]), chance.choice(list(actions))) for _ in rows]
    found = compared(ledger, tmp_path, [decided(*row) for row in table], tolerance=f"{seed + 1}m")

    for action, due in (("high", range(6, 9)), ("low", range(3))):
        agreed = 0
        for entity, names in (("a", ("a", "A-1")), ("b", ("b",))):
            old = [number for number, name, taken in table if name in names and taken == action]
            new = [number for number in range(10) if values[entity, number] in due]
            agreed += best_by_search(old, new, seed + 1)[0]
        missed = sum(taken == action for _, _, taken in table) - agreed
        extra = sum(value in due for value in values.values()) - agreed
        assert found.by_action[action] == AgreementCounts(agreed, missed, extra, agreed / (agreed + missed + extra))
    assert (len(found.misses), len(found.extras)) == (found.total.missed, found.total.extra)


@pytest.mark.parametrize(
    ("minutes", "layout", "expected"),
    [
        ([2, 0], {}, (2, 0, 0)),
        ([0, 0, 2], {}, (2, 1, 0)),
        ([0, 3], {"tolerance": "59s"}, (1, 1, 1)),
        ([0, 3], {"tolerance": "1m"}, (2, 0, 0)),
        ([1.5, 3.5], {"tolerance": "90s"}, (2, 0, 0)),
        ([0], {"tolerance": "999y"}, (1, 0, 1)),
    ],
)
def test_one_action_answers_for_one_decision_within_the_tolerance(acted, tmp_path, minutes, layout, expected):
    found = compared(acted, tmp_path, [decided(number) for number in minutes], **layout)
    assert (counts(found), found.ok) == (expected, expected == (2, 0, 0))


def test_a_miss_says_what_the_purpose_did_instead(ledger, tmp_path):
    evidence = {"sample": {"of": "reading", "trust": "IF(?value = 8, 0.1, 0.9)"}}
    rows = [reading(0, 9), reading(1, 9), reading(2, 1), reading(10, 8), reading(11, "broken")]
    ledger.run(above(5, {"cooldown": "5m"}, evidence=evidence), rows, entity="e")
    table = [*map(decided, (0, 1, 2, 10, 11, 30)), decided(31, entity="stranger"), decided(32, action="sing")]
    misses = compared(ledger, tmp_path, table).misses
    assert [miss.instead and (miss.instead.outcome, miss.instead.reason) for miss in misses] == [
        ("blocked", "cooldown"),
        ("deferred", "no-direction"),
        ("deferred", "low-confidence"),
        ("rejected", "bad-row"),
        *[None] * 3,
    ]
    assert [(miss.entity, miss.is_declared) for miss in misses[-3:]] == [("e", True), (None, True), ("e", False)]
    assert [miss.decision.line for miss in misses] == [3, 4, 5, 6, 7, 8, 9]


def test_the_users_own_columns_names_and_arguments(ledger, tmp_path):
    actions = {"act": ACT | {"arguments": {"size": "?x", "unlisted": "1"}}, "log": ACT}
    ledger.run(above(0, actions=actions), readings(1.5, 2, 3), entity="e")
    rows = [("01:00", "TRIP", "1,5"), ("01:01", "alarm", "2"), ("01:02", "Act", "4"), ("", "noted", "")]
    table = [{"Wer": "e", "Tag": "02.03.2026", "Uhr": time, "Was": name, "Maß": size} for time, name, size in rows]
    layout = {
        "entity": "Wer",
        "time": {"from": ["Tag", "Uhr"], "zone": "Europe/Berlin", "format": "day-first"},
        "action": "Was",
        "arguments": {"size": {"from": "Maß", "type": "number"}},
        "actions": {"act": ["Trip", "Alarm"]},
        "only": ["act"],
    }
    found = compared(ledger, tmp_path, table, **layout)
    assert (counts(found), found.left_out) == ((2, 1, 1), {"noted": 1})
    (miss,) = found.misses
    assert (miss.decision.arguments, miss.instead.outcome) == ({"size": 4}, "emitted")
    assert (miss.instead.arguments["size"], miss.nearest_extra) == (3, found.extras[0])


def test_an_entity_goes_by_any_spelling_of_its_iri(ledger, tmp_path):
    fridges.load(ledger, tmp_path)
    ledger.run(fridges.fridges({"match": "ex:serial"}), fridges.rows(*[("SN-1", 9)] * 3))
    names = ["SN-1", "ex:dairy", fridges.EX + "dairy", "SN-2"]
    found = compared(ledger, tmp_path, [decided(number, name, "alert") for number, name in enumerate(names)])
    assert (counts(found), found.misses[0].decision.entity) == ((3, 1, 0), "SN-2")


def test_an_accent_may_be_encoded_either_way(ledger, tmp_path):
    ledger.run(above(5), readings(9), entity="Zo\u00eb")
    assert compared(ledger, tmp_path, [decided(0, "Zoe\u0308")]).ok


def test_the_layout_chooses_among_purposes(ledger, tmp_path):
    for name in ("one", "two"):
        ledger.run(above(5, purpose=name), readings(9), entity="e")
    assert counts(compared(ledger, tmp_path, [decided(0)])) == (1, 0, 1)
    assert compared(ledger, tmp_path, [decided(0)], purpose="two").ok


def test_the_table_and_the_inputs_are_frozen_and_another_version_can_be_tried(acted, tmp_path):
    frozen = freeze(acted, tmp_path, [decided(0)], tolerance="1s")
    (tmp_path / "old.csv").unlink()
    assert counts(acted.baseline.compare(frozen)) == (1, 0, 1)
    assert acted.baseline.compare(frozen, above(8)).ok
    text = (tmp_path / "old.jsonl").read_text("utf-8")
    for old, new in [('"tolerance":"1s"', '"tolerance":"1h"'), ('"entity":"e"', '"entity":"f"'), (":01:00", ":01:01")]:
        assert old in text
        (tmp_path / "old.jsonl").write_text(text.replace(old, new), "utf-8")
        with pytest.raises(BadInput, match="was edited"):
            acted.baseline.compare(frozen)


def test_rows_within_packed_json_are_read(acted, tmp_path):
    rows = [{"about": {"id": "e"}, "time": minute(number).timestamp(), "action": "act"} for number in (0, 2)]
    (tmp_path / "old.gz").write_bytes(gzip.compress(json.dumps({"data": {"items": rows}}).encode()))
    layout = {"entity": "about.id", "time": {"from": "time", "format": "epoch-s"}, "rows-at": "data.items"}
    saved = acted.baseline.save(tmp_path / "frozen", decisions=tmp_path / "old.gz", layout=layout)
    assert (saved.rows, saved.decisions, saved.actions) == (3, 2, 0)
    assert acted.baseline.compare(saved.file).ok


@pytest.mark.parametrize(
    ("row", "layout", "words"),
    [
        (decided(1, entity=""), {}, "old.csv, line 3: It has no entity"),
        (decided(1) | {"time": "01/02/2026 10:00"}, {}, "line 3: time: '01/02/2026 10:00'"),
        (decided(1), {"entity": "who"}, "line 2: It has no who"),
        (decided(1), {"tolerence": "1m"}, "Did you mean"),
        (decided(1), {"time": {"from": "time", "zone": "Mars"}}, "at time: 'Mars'"),
        (decided(1), {"arguments": {"size": "number"}}, "no decision in old.csv has a size"),
        (decided(1), {"actions": {"a": "act", "b": "ACT"}}, "listed under b too"),
        (decided(1), {"only": "acts"}, "no row of old.csv has such an action"),
        (decided(1), {"only": ["act", "other"]}, "neither the table nor a purpose"),
        (decided(1), {"purpose": "tset"}, "has only test@1"),
    ],
)
def test_what_would_give_wrong_counts_is_refused(acted, tmp_path, row, layout, words):
    with pytest.raises(BadInput, match=words):
        compared(acted, tmp_path, [decided(0), row], **layout)


def test_the_command_reports_and_exits_with_1_on_a_difference(acted, tmp_path):
    frozen = freeze(acted, tmp_path, [decided(0), decided(1)])
    done = CliRunner().invoke(app, ["baseline", "compare", frozen])
    assert done.exit_code == 1
    assert "within 0 s: 1 agreed, 1 missed, 1 extra. Agreement: 33.3%." in done.stdout
    assert "deferred: no-direction; extra at 2026-03-02 00:02 UTC" in done.stdout
    report = json.loads(CliRunner().invoke(app, ["baseline", "compare", frozen, "--json"]).stdout)
    assert (report["ok"], report["by_action"]["act"]["missed"]) == (False, 1)
    assert report["extras"][0]["time"] == "2026-03-02T00:02:00Z"
    freeze(acted, tmp_path, [decided(0), decided(2)])
    assert CliRunner().invoke(app, ["baseline", "compare", frozen]).exit_code == 0
