import json
import stat

import pytest
from support import ACT, READING, meaning, minute, purpose, reading, readings, records, rightful

from rightful import BadInput, Ledger
from rightful.core.resources import EXAMPLES
from rightful.demos.examples import example

SALES = EXAMPLES / "sales-support"
LATEST = {"window": "30s"}
"""Readings are a minute apart, so x is the latest value alone."""


def above(limit, action=None, **sections):
    return purpose(
        **{"aggregate": LATEST, "actions": {"act": ACT | {"when": f"?x > {limit}"} | (action or {})}} | sections
    )


def changes(comparison):
    return [(each.change, (each.before or each.after).time.minute) for each in comparison.differences]


def error(call, *arguments, **keywords):
    with pytest.raises(BadInput) as raised:
        call(*arguments, **keywords)
    return raised.value


def edited(tmp_path, name, old, new):
    text = (SALES / name).read_text("utf-8")
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new), "utf-8")
    return tmp_path / name


def test_actions_are_added_dropped_and_changed_and_nothing_is_written(ledger):
    ledger.run(above(5, {"arguments": {"n": "?x"}}), readings(3, 6, 8, 20), entity="e")
    head, seen = ledger.session.journal().last_position(), []
    new = above(0, {"when": "?x < 10", "arguments": {"n": "IF(?x > 7, 7, ?x)"}})
    found = ledger.what_if(new, progress=lambda *done: seen.append(done))
    assert changes(found) == [("added", 0), ("changed", 2), ("dropped", 3)]
    assert (found.ok, found.rows, found.unchanged) == (False, 4, 1)
    changed = found.differences[1]
    assert (changed.before.arguments, changed.after.arguments, changed.after.id) == ({"n": 8}, {"n": 7}, None)
    assert changed.before.id == ledger.actions()[1].iri
    assert seen[-1] == (head, head) == (ledger.session.journal().last_position(),) * 2


def test_two_actions_at_one_time_are_two(ledger):
    ledger.run(above(0), [reading(0, 1), reading(0, 9)], entity="e")
    assert changes(ledger.what_if(above(2))) == [("dropped", 0)]


@pytest.mark.parametrize("name", sorted(file.parent.name for file in EXAMPLES.glob("*/demo.json")))
def test_an_example_agrees_with_itself_after_retractions_and_answers(ledger, name):
    chosen = example(name)
    ledger.demo(name)
    for kind in ("RawData", "Evidence", "Claim", "Signal"):
        for record in records(ledger, kind)[-2:-1]:
            ledger.retract(record.iri, "wrong")
    for request in ledger.approvals.list():
        ledger.approvals.enrol("ann", request.role)
        ledger.approvals.approve(request.id, by="ann")
    found = ledger.what_if(EXAMPLES / name / chosen.steps[0].purpose)
    assert (found.differences, found.unapplied, found.unchanged) == ([], [], len(ledger.actions()))


def test_downstream_actions_count_and_an_arrow_must_still_fit(ledger, tmp_path):
    ledger.demo("sales-support")
    found = ledger.what_if(edited(tmp_path, "sales.yaml", 'discount: "10"', 'discount: "0"'))
    assert {("changed", "offer"), ("dropped", "check-in")} == {(d.change, d.before.action) for d in found.differences}
    assert ledger.what_if(SALES / "retention.yaml").ok
    misfit = error(ledger.what_if, edited(tmp_path, "sales.yaml", "intent", "wish"))
    assert "does not fit the arrow sales-to-support: the source has no axis 'intent'" in misfit.message


@pytest.mark.parametrize("kind", ["RawData", "Evidence", "Signal"])
def test_a_retraction_in_a_sequel_finds_its_record(ledger, kind):
    ledger.demo("sales-support")
    for record in records(ledger, kind):
        ledger.retract(record.iri, "wrong")
    found = ledger.what_if(SALES / "sales.yaml")
    assert found.ok and not found.unapplied


def test_the_version_replaced_is_the_latest_with_rows_or_the_one_named(ledger):
    ledger.run(above(0), readings(1, 5), entity="e")
    ledger.run(above(3, version="2"), readings(1, 5), entity="e")
    ledger.declare(above(9, version="3"))
    assert (found := ledger.what_if(above(3, version="2"))).ok and found.against == "test@2"
    assert changes(ledger.what_if(above(3, version="2"), against="1")) == [("dropped", 0)]
    assert error(ledger.what_if, above(0), against="7").code == "unknown-version"
    assert error(ledger.what_if, above(0, purpose="tset")).code == "unknown-purpose"


def test_refused_rows_are_read_again_with_their_entity_and_decimal_mark(ledger, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text(f"at;value;type\n{minute(0)};1,5;a\n{minute(1)};1,250;b\nbroken\n", "utf-8")
    old = above(0, events={"reading": READING | {"match": {"type": "a"}}})
    assert ledger.run(old, file, entity="e").refused == 2
    found = ledger.what_if(above(0, {"when": "?x < 2"}))
    assert (changes(found), found.refused) == ([("added", 1)], 1)


def test_a_row_that_was_refused_and_later_accepted_counts_once(ledger):
    old, rows = above(0, events={"reading": READING | {"entity": "who"}}), [reading(0, 1, who="e")]
    ledger.run(old, rows)
    ledger.register("e")
    ledger.run(old, rows)
    eager = above(0, events={"reading": READING | {"entity": {"from": "who", "register": True}}})
    assert [(found.ok, found.unchanged) for found in map(ledger.what_if, (old, eager))] == [(True, 1)] * 2


def test_a_row_that_came_before_its_entity_in_one_batch_waits_there_too(ledger):
    opening = {"match": {"type": "open"}, "time": "at", "entity": {"from": "who", "register": True}}
    old = above(0, events={"reading": READING | {"entity": "who"}, "opening": opening})
    ledger.run(old, [reading(0, 1, who="e"), reading(1, 1, who="e", type="open"), reading(2, 1, who="e")])
    assert (found := ledger.what_if(old)).ok and (found.refused, found.unchanged) == (1, 2)


def test_what_the_file_changes_of_an_entity_holds_from_the_start(ledger):
    def limited(limit, **more):
        entities = {"e": {"attributes": {"limit": limit}}}
        return above(0, attributes={"limit": "number"}, entities=entities, meaning=meaning("?value - ?limit"), **more)

    ledger.run(limited(5), [reading(0, 4)], entity="e")
    ledger.run(limited(3), [reading(1, 4)], entity="e")
    assert ledger.what_if(limited(3)).ok
    assert changes(ledger.what_if(limited(1))) == [("added", 0)]
    ledger.run(limited(3, version="2"), [reading(2, 2)], entity="e")
    assert changes(ledger.what_if(limited(1))) == [("added", 2)]


@pytest.mark.parametrize(("kind", "renamed"), [("RawData", []), ("Evidence", [("added", 1)])])
def test_a_retraction_binds_the_other_version(ledger, kind, renamed):
    def summing(limit, name="sample"):
        evidence = {name: {"of": "reading", "trust": 0.8}}
        return above(limit, aggregate={"compose": "sum"}, evidence=evidence, meaning=meaning("?value"))

    ledger.run(summing(500), readings(10), entity="e")
    ledger.retract(records(ledger, kind)[0].iri, "loose probe")
    ledger.run(summing(500), [reading(1, 1)], entity="e")
    assert changes(ledger.what_if(summing(5))) == [("added", 0)]
    found = ledger.what_if(summing(5, "probe"))
    assert (changes(found)[1:], len(found.unapplied)) == (renamed, len(renamed))


def test_an_answer_is_given_again_only_to_the_same_call(ledger):
    def gated(role="operator", n="1"):
        return above(0, {"approval": role, "arguments": {"n": n}}, aggregate={})

    ledger.run(gated(), readings(1), entity="e")
    ledger.approvals.enrol("ann")
    ledger.approvals.approve(ledger.approvals.list()[0].id, by="ann")
    assert (found := ledger.what_if(gated())).ok and found.unchanged == 1
    for other, reason in [(gated(n="2"), "the same call is not open"), (gated("chief"), "it needs another role")]:
        found = ledger.what_if(other)
        assert (changes(found), [each.reason for each in found.unapplied]) == ([("dropped", 0)], [reason])


def test_a_denial_is_given_again(ledger):
    old = above(0, {"approval": {"when": "?x > 5"}}, aggregate={})
    ledger.run(old, readings(6), entity="e")
    ledger.approvals.enrol("ann")
    ledger.approvals.deny(ledger.approvals.list()[0].id, by="ann")
    ledger.run(old, [reading(1, 1)], entity="e")
    assert ledger.what_if(old).ok and not ledger.actions()


@pytest.fixture
def baseline(ledger, tmp_path):
    ledger.run(above(5), readings(3, 6), entity="e")
    saved = ledger.baseline.save(tmp_path / "baseline.jsonl")
    assert (saved.purposes, saved.rows, saved.actions) == (["test@1"], 2, 1)
    return tmp_path / "baseline.jsonl"


def test_a_baseline_is_compared_without_a_store(baseline, tmp_path):
    elsewhere = Ledger(tmp_path / "none").baseline
    baseline.write_bytes(baseline.read_bytes().replace(b"\n", b"\r\n"))
    assert elsewhere.compare(baseline).ok
    assert changes(elsewhere.compare(baseline, above(1))) == [("added", 0)]
    assert error(elsewhere.compare, baseline, against="1").code == "no-purpose"
    assert not (tmp_path / "none").exists()


def test_a_baseline_is_private_and_replaced_only_when_asked(ledger, baseline, tmp_path):
    before = baseline.read_bytes()
    ledger.run(above(5), [reading(2, 7)], entity="e")
    assert error(ledger.baseline.save, baseline).code == "exists" and baseline.read_bytes() == before
    assert error(ledger.baseline.save, tmp_path / "no" / "file").code == "unwritable"
    assert ledger.baseline.save(baseline, replace=True).actions == 2
    assert stat.S_IMODE(baseline.stat().st_mode) == 0o600
    assert {file.name for file in tmp_path.iterdir()} == {"store", baseline.name}


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda text: text.replace('"confidence":0.8', '"confidence":0.9'), "edited-baseline"),
        (lambda text: "".join(text.splitlines(True)[:-1]), "edited-baseline"),
        (lambda text: text + "{}\n", "edited-baseline"),
        (lambda text: text.replace('baseline":1', 'baseline":3'), "newer-format"),
        (lambda text: "at,value\n", "not-a-baseline"),
        (lambda text: "", "not-a-baseline"),
    ],
)
def test_an_edited_baseline_is_refused(ledger, baseline, edit, code):
    baseline.write_text(edit(baseline.read_text("utf-8")), "utf-8")
    assert error(ledger.baseline.compare, baseline).code == code


def test_the_command_gives_json_and_an_exit_status(ledger, tmp_path):
    ledger.demo("sales-support")
    new = edited(tmp_path, "sales.yaml", 'discount: "10"', 'discount: "11"')
    done = rightful("replay", "--with", new, "--store", ledger.folder, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["ok"], result["differences"][0]["after"]["arguments"]) == (
        1,
        False,
        {"discount": 11},
    )
    assert rightful("replay", "--against", "1.0.0", "--store", ledger.folder).returncode == 2
