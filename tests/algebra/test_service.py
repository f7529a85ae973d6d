import gzip
import json
import random
import runpy
from datetime import UTC, datetime, timedelta

import pytest
from support import ACT, READING, conclusions, meaning, minute, purpose, reading, readings, reasons, records

from rightful import BadInput, Ledger
from rightful.core.resources import EXAMPLES

HEALTH = EXAMPLES / "machine-health" / "purpose.yaml"
NAMED = {"reading": READING | {"entity": "who"}}


def csv(path, rows):
    path.write_text("at,value\n" + "".join(f"{row['at']},{row['value']}\n" for row in rows))
    return path


def test_a_renamed_or_grown_file_adds_only_what_is_new_and_identical_rows_stay_separate(ledger, tmp_path):
    rows = [reading(0, 1), reading(0, 1), reading(1, 2)]
    assert ledger.run(purpose(), csv(tmp_path / "a.csv", rows), entity="e").new == 3
    grown = tmp_path / "b.csv.gz"
    grown.write_bytes(gzip.compress(csv(tmp_path / "b.csv", [*rows, reading(0, 1), reading(2, 3)]).read_bytes()))
    again = ledger.run(purpose(), grown, entity="e")
    assert (again.new, again.duplicates, len(records(ledger, "Event"))) == (2, 3, 5)
    assert ledger.run(purpose(), grown, entity="other").new == 5


def test_a_file_saved_another_way_holds_the_same_rows(ledger, tmp_path):
    ledger.run(purpose(), csv(tmp_path / "a.csv", readings(1.5, 2)), entity="e")
    (tmp_path / "b.csv").write_text("Export\n\nAt;Value\n2026-03-02 01:00:00+01:00;1,50\n2026-03-02T00:01Z;2\n")
    assert ledger.run(purpose(), tmp_path / "b.csv", entity="e").duplicates == 2


def test_rows_that_differ_only_in_an_unread_column_are_different_rows(ledger):
    ledger.run(purpose(), [reading(0, 1, probe="a")], entity="e")
    assert ledger.run(purpose(), [reading(0, 1, probe="b")], entity="e").new == 1


def test_a_declared_id_with_other_content_is_recorded_as_a_conflict(ledger):
    declared = purpose(events={"reading": READING | {"id": "n"}})
    rows = [reading(0, 1, n=1), reading(0, 1, n=1), reading(0, 2, n=1), reading(1, 2, n=2)]
    summary = ledger.run(declared, rows, entity="e")
    assert (summary.new, summary.duplicates, summary.refused) == (3, 1, 1)
    assert [(each.reason, each.line) for each in summary.rejections] == [("conflicting-id", 3)]
    assert ledger.run(declared, rows, entity="e").new == 0


def test_bad_rows_are_recorded_with_their_lines_and_the_rest_go_on(ledger, tmp_path):
    lines = [
        json.dumps(reading(0, 1)),
        "{broken",
        json.dumps(reading(1, "warm")),
        '{"value": 1}',
        json.dumps(reading(2, 1)),
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    summary = ledger.run(purpose(actions={"go": ACT}), tmp_path / "rows.jsonl", entity="e")
    assert summary.outcomes == {"emitted": 2, "rejected": 3}
    assert [raw["alg:payload"] for raw in records(ledger, "RawData")] == lines
    answers = [str(ledger.why(each.iri)) for each in records(ledger, "Rejection")]
    assert all(f"rows.jsonl line {line}" in answer for line, answer in zip((2, 3, 4), answers, strict=True))
    assert ledger.replay().ok


@pytest.mark.parametrize("text", ['a"b\\', "<urn:rightful:x> .\n<A1> a alg:Action", "nul\x00\r\u2028", "名前 🙂"])
def test_text_stays_text(ledger, text):
    events = {"reading": READING | {"fields": {"value": "number", "note": "text"}}}
    declared = purpose(events=events, meaning=meaning("STRLEN(?note)"))
    ledger.run(declared, [reading(0, 1, note=f"[{text}]")], entity=f"[{text}]")
    assert records(ledger, "Evidence")[0]["field:note"] == records(ledger, "Entity")[0]["core:name"] == f"[{text}]"
    assert records(ledger, "Signal")[0]["axis:x"] == len(text) + 2
    assert ledger.verify().ok and not records(ledger, "Action")


def test_a_future_time_is_rejected_and_does_not_move_the_clock(ledger):
    future = {"at": datetime.now(UTC) + timedelta(hours=1), "value": 1}
    ledger.run(purpose(), [reading(0, 1), future, reading(1, 1)], entity="e")
    assert reasons(ledger, "Rejection") == ["future"]
    assert records(ledger, "Signal")[-1]["prov:generatedAtTime"] == minute(1)


def test_an_unregistered_entity_names_the_nearest_and_is_taken_in_once_registered(ledger):
    ledger.register("press-1")
    ledger.register("lathe")
    rows = [reading(0, 1, who="press-l")]
    (rejection,) = ledger.run(purpose(events=NAMED), rows).rejections
    assert (rejection.reason, "Did you mean 'press-1'" in rejection.message) == ("unregistered-entity", True)
    assert [len(records(ledger, kind)) for kind in ("Event", "RawData", "Evidence")] == [1, 1, 0]
    ledger.register("press-1", identifiers=["press-l"])
    assert len(records(ledger, "Evidence")) == 1
    assert ledger.run(purpose(events=NAMED), rows).new == 0


def test_identifiers_from_several_sources_resolve_to_one_entity(ledger):
    declared = purpose(events=NAMED, entities={"acme": {"identifiers": ["crm:1", "billing:9"]}})
    ledger.run(declared, [reading(0, 1, who="crm:1"), reading(1, 1, who="billing:9"), reading(2, 1, who="acme")])
    assert records(ledger, "AggregatedMeaning")[-1]["alg:count"] == 3
    with pytest.raises(BadInput, match="already names 'acme'"):
        ledger.register("globex", identifiers=["crm:1"])
    assert len(records(ledger, "Entity")) == 1


def test_a_purpose_may_register_its_entities_as_they_come(ledger):
    declared = purpose(events={"reading": READING | {"entity": {"from": "who", "register": True}}})
    ledger.run(declared, [reading(n, 1, who=who) for n, who in enumerate("aba")])
    assert [each["alg:count"] for each in records(ledger, "AggregatedMeaning")] == [1, 1, 2]


def test_a_mistake_in_the_call_creates_no_store(ledger):
    for inputs, entity, words in [
        ("absent.csv", "e", "no file"),
        (readings(1), None, "--entity"),
        (readings(1), " ", "space"),
    ]:
        with pytest.raises(BadInput, match=words):
            ledger.run(purpose(), inputs, entity=entity)
    assert not ledger.folder.exists()


def test_an_interrupted_run_resumes(ledger, tmp_path):
    def interrupted():
        yield from readings(*range(25))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ledger.run(purpose(), interrupted(), entity="e", batch=10)
    assert ledger.run(purpose(), readings(*range(40)), entity="e").duplicates == 20
    with Ledger(tmp_path / "whole") as whole:
        whole.run(purpose(), readings(*range(40)), entity="e")
        assert conclusions(ledger) == conclusions(whole)


def test_conclusions_are_the_same_when_the_store_is_reopened_before_every_event(ledger, tmp_path, full_size):
    chance = random.Random(4)
    rows = [
        reading(n - chance.randint(0, 20), round(chance.gauss(1, 1), 2), source=chance.choice("ab"), n=n)
        for n in range(150 if full_size else 60)
    ]
    declared = purpose(
        claims={"high": {"of": "sample", "supports": "?value > 1", "last": 3, "min-support": 2}},
        features={"f": {"of": "sample", "value": "STDEV(?value * 2)", "over": "40m"}},
        meaning=meaning("?value * ?f", when="?high"),
        aggregate={"on-conflict": "mark", "confidence": "noisy-or"},
        actions={"go": ACT | {"cooldown": "9m"}, "ask": {"when": "?x > 2"}},
    )
    assert ledger.run(declared, rows, entity="e").actions["go"] > 5
    for row in rows:
        with Ledger(tmp_path / "reopened") as reopened:
            reopened.run(declared, row, entity="e")
    assert conclusions(reopened) == conclusions(ledger)
    assert reopened.replay().ok


def test_the_examples_inputs_are_what_their_generator_writes():
    inputs = runpy.run_path(str(EXAMPLES.parent / "generate.py"))["INPUTS"]
    assert {name: make() for name, make in inputs.items()} == {name: (EXAMPLES / name).read_text() for name in inputs}


def test_real_readings_in_two_halves_give_the_same_conclusions(ledger, tmp_path, shared, full_size):
    series = shared / "nab/realKnownCause/machine_temperature_system_failure.csv.gz"
    header, *lines = gzip.decompress(series.read_bytes()).decode().splitlines(keepends=True)
    # The second labelled failure starts at 3,703.
    start, middle, end = (3000, 3977, 4200) if full_size else (3650, 3977, 4050)
    parts = {"whole": lines[start:end], "first": lines[start:middle], "second": lines[middle:end]}
    for name, part in parts.items():
        (tmp_path / name).write_text(header + "".join(part))
    assert ledger.run(HEALTH, tmp_path / "whole", entity="press-1").actions
    for half in ("first", "second"):
        with Ledger(tmp_path / "halves") as halves:
            halves.run(HEALTH, tmp_path / half, entity="press-1")
    assert conclusions(halves) == conclusions(ledger)
    evidence = next(each for each in ledger.why().walk() if each.label == "evidence")
    assert float(parts["whole"][evidence.facts["line"] - 2].split(",")[1]) == evidence.facts["field:value"]


def test_real_printer_reports(ledger, shared, tmp_path):
    reports = shared / "bambu/sequences/p1s_cancel_resend.jsonl"
    # These reports count their milliseconds from zero.
    text = (EXAMPLES / "print-farm/purpose.yaml").read_text().replace("epoch-ms", "epoch-ms, earliest: 1970")
    (tmp_path / "farm.yaml").write_text(text)
    summary = ledger.run(tmp_path / "farm.yaml", reports, entity="printer-1")
    assert (summary.new, summary.actions) == (11, {"call-operator": 1})
    assert "error 50364425, p1s_cancel_resend.jsonl line 4" in str(ledger.why())


def test_a_files_attributes_apply_when_they_change_and_do_not_undo_a_registration(ledger):
    def run(n, size):
        entities = {"e": {"attributes": {"size": size}}}
        ledger.run(
            purpose(attributes={"size": "number"}, entities=entities, meaning=meaning("?size")),
            reading(n, 0),
            entity="e",
        )

    run(0, 1)
    ledger.register("e", attributes={"size": 2})
    for n, size in enumerate([1, 3, 1], 1):
        run(n, size)
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == [1, 2, 3, 1]


@pytest.mark.parametrize("attributes", [{"my attr": 1}, {"a": float("nan")}, {"a": [1]}, {"a": None}, {"a": "\ud83d"}])
def test_a_bad_attribute_is_bad_input(ledger, attributes):
    with pytest.raises(BadInput):
        ledger.register("e", attributes=attributes)
