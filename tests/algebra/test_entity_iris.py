"""An entity is one of the user's IRIs, however a row spells it."""

import random
from urllib.parse import unquote

import pytest
from support import ACT, T0, conclusions, meaning, reading, reasons, records
from support.fridges import EX, MASTER, about, fridges, is_same, load, rows

from rightful import BadInput, Ledger
from rightful.algebra import Sandbox, load_purpose

BY_SERIAL = {"match": ["ex:serial", "ex:tag"]}
SWAPPED = MASTER.replace("SN-1", "SN-0").replace("SN-2", "SN-1").replace("SN-0", "SN-2")


def names(ledger):
    return [entity.name for entity in records(ledger, "Entity")]


def test_a_query_joins_actions_and_evidence_to_master_data(ledger, tmp_path):
    load(ledger, tmp_path)
    ledger.run(fridges(), rows(("dairy", 1), ("fish", 2), ("fish", 3)))
    for kind in ("Action", "Evidence"):
        found = ledger.query(f"SELECT ?iri {{ ?record a alg:{kind} ; alg:about ?iri }}")
        assert sorted(row["iri"] for row in found) == [EX + "dairy", EX + "fish", EX + "fish"]
    assert ledger.validate().conforms
    assert ledger.replay().ok


@pytest.mark.parametrize("batch", [1, 500])
@pytest.mark.parametrize(
    ("entity_iri", "plain", "name"),
    [("ex:", ["dairy"], "dairy"), (BY_SERIAL, ["SN-1", "101"], "ex:dairy"), ({}, [], EX + "dairy")],
)
def test_every_spelling_is_one_entity(ledger, tmp_path, entity_iri, plain, name, batch):
    load(ledger, tmp_path)
    spellings = [f"<{EX}dairy>", "ex:dairy", *plain, EX + "dairy"]
    ledger.run(fridges(entity_iri), rows(*((spelling, 1) for spelling in spellings)), batch=batch)
    assert names(ledger) == [name]
    assert about(ledger) == ["dairy"] * len(spellings)
    assert ledger.why(entity=EX + "dairy").label == name


def test_values_and_their_iris_correspond_one_to_one(ledger):
    chance = random.Random(19)
    values = sorted({"".join(chance.choices('ab %2/#<>"\\é{}.', k=chance.randint(1, 4))).strip() for _ in range(60)})
    values = [value for value in values if value and not (value[0] == "<" and value[-1] == ">")]
    event = {"time": "at", "entity": {"from": "fridge", "register": True, "exact": True}, "fields": {"value": "number"}}
    template = fridges("https://example.org/fridge-{}/", events={"reading": event}, actions={})
    ledger.run(template, rows(*((value, 1) for value in values)))
    iris = [item.about.removeprefix("https://example.org/fridge-") for item in records(ledger, "Evidence")]
    assert [unquote(iri.removesuffix("/")) for iri in iris] == values == names(ledger)


@pytest.mark.parametrize("entity_iri", ["ex:", BY_SERIAL])
def test_an_entity_from_before_keeps_its_name_and_its_facts(ledger, tmp_path, entity_iri):
    name = "dairy" if entity_iri == "ex:" else "SN-1"
    ledger.register(name, attributes={"limit": 5.0}, identifiers=["milk"])
    load(ledger, tmp_path)
    limited = fridges(entity_iri, attributes={"limit": "number"}, meaning=meaning("?value - ?limit"))
    ledger.run(limited, rows(("ex:dairy", 7), ("milk", 7), (name, 7)))
    assert names(ledger) == [name]
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [2, 2, 2]


def test_one_value_in_two_namespaces_is_two_entities(ledger):
    ledger.run(fridges("urn:fridge:", register=True), rows(("1", 1)))
    ledger.run(fridges("urn:truck:", register=True, purpose="trucks"), rows(("1", 1), ("1", 2)))
    assert names(ledger) == ["1", "urn:truck:1"]
    assert about(ledger) == ["urn:fridge:1", "urn:truck:1", "urn:truck:1"]


@pytest.mark.parametrize(
    ("entity_iri", "value", "reason", "words"),
    [
        ("ex:", "diary", "unregistered-entity", "in no load"),
        ("ex:", "ex:walk in", "bad-row", "not a valid IRI"),
        ("ex:", "<a:b> . <a:c> <a:d> <a:e>", "bad-row", "not a valid IRI"),
        ("ex:", "urn:rightful:0123/Action1", "bad-row", "Rightful's own"),
        ("ex:", "x" * 250, "bad-row", "longer than 256"),
        ("https://example.org/", "..", "bad-row", "its path"),
        ({}, "dairy", "bad-row", "not an IRI"),
        (BY_SERIAL, "SN-9", "unregistered-entity", "whose ex:serial or ex:tag is 'SN-9'"),
        (BY_SERIAL, "0101", "unregistered-entity", "No load in force"),
        (BY_SERIAL, "SN-2", "bad-row", "matches 2 things"),
    ],
)
def test_a_value_that_gives_no_one_iri_is_rejected(ledger, tmp_path, entity_iri, value, reason, words):
    load(ledger, tmp_path, MASTER + 'ex:spare ex:serial "SN-2" .')
    (rejection,) = ledger.run(fridges(entity_iri), rows((value, 1))).rejections
    assert rejection.reason == reason
    assert words in rejection.message
    assert names(ledger) == []


def test_rules_have_the_iri_and_the_name(ledger, tmp_path):
    load(ledger, tmp_path)
    alert = ACT | {"when": "isIRI(?entity)", "arguments": {"iri": "?entity", "name": "?entity_name"}}
    ledger.run(fridges(BY_SERIAL, actions={"alert": alert}), [reading(0, 1)], entity="SN-1")
    assert [dict(action.arguments) for action in ledger.actions()] == [{"iri": EX + "dairy", "name": "ex:dairy"}]
    with pytest.raises(BadInput, match="is 'SN-9'"):
        ledger.run(fridges(BY_SERIAL, actions={"alert": alert}), [reading(0, 1)], entity="SN-9")
    assert names(ledger) == ["ex:dairy"]


def test_a_listed_entity_must_go_by_its_name(ledger, tmp_path):
    load(ledger, tmp_path)
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1)))
    with pytest.raises(BadInput, match="registered as 'ex:dairy'"):
        ledger.declare(fridges(BY_SERIAL, entities={"SN-1": {}}))


def test_a_row_counts_once_after_its_value_has_moved(ledger, tmp_path):
    load(ledger, tmp_path)
    old_rows = rows(("SN-1", 1), ("101", 2))
    ledger.run(fridges(BY_SERIAL), old_rows)
    load(ledger, tmp_path, SWAPPED.replace("101", "103"))
    summary = ledger.run(fridges(BY_SERIAL), old_rows + rows(("SN-1", 3), start=5))
    assert (summary.duplicates, summary.new) == (2, 1)
    assert about(ledger) == ["dairy", "dairy", "fish"]
    assert [len(ledger.impact(f"master@{version}").actions) for version in (1, 2)] == [2, 1]
    assert is_same(ledger.what_if(fridges(BY_SERIAL)))
    assert ledger.replay().ok


def test_a_wrong_match_is_undone_by_retracting_its_load(ledger, tmp_path):
    load(ledger, tmp_path, SWAPPED)
    wrong = ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1))).latest_action
    ledger.retract("master@1", "The serials were swapped")
    assert "UNFIT" in str(ledger.why(wrong))
    assert "master@1" in str(ledger.why(wrong))
    load(ledger, tmp_path)
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1)))
    assert about(ledger) == ["fish", "dairy"]


def test_a_row_that_matched_nothing_is_taken_once_it_does(ledger, tmp_path):
    load(ledger, tmp_path)
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1), ("SN-3", 1)))
    load(ledger, tmp_path, 'ex:spare ex:serial "SN-3" .', name="spares")
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1), ("SN-3", 1)))
    assert about(ledger) == ["dairy", "spare"]
    assert reasons(ledger, "Rejection") == ["unregistered-entity"]
    assert is_same(ledger.what_if(fridges(BY_SERIAL)))


def test_a_version_keeps_the_prefixes_that_it_took_from_the_loads(ledger, tmp_path):
    with pytest.raises(BadInput, match=r"at entity-iri\.template: unknown prefix ex"):
        ledger.declare(fridges())
    load(ledger, tmp_path)
    ledger.declare(fridges(register=True))
    load(ledger, tmp_path, "@prefix ex: <urn:other:> . ex:a ex:b ex:c .", name="other")
    ledger.run(fridges(register=True), rows(("ex:dairy", 1)))
    assert about(ledger) == ["dairy"]
    with pytest.raises(BadInput, match="disagree on the prefix ex"):
        ledger.declare(fridges(version="2"))

    (tmp_path / "all.ttl").write_text(ledger.export(subject="purpose/test@1"))
    assert load_purpose(tmp_path / "all.ttl").namespaces == {"ex": EX}


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"entity_iri": "fridge-{}"}, "neither a prefixed name nor a full IRI"),
        ({"entity_iri": "ex:{}-{}"}, "has one {}"),
        ({"entity_iri": "ex:{fridge}"}, "cannot give IRIs"),
        ({"entity_iri": "alg:"}, "Rightful's own"),
        ({"entity_iri": {"match": "ex:serail"}}, "ex:serail"),
        ({"prefixes": {"alg": "urn:x:"}}, "needs no declaring"),
        ({"prefixes": {"my": "no iri"}}, "cannot be a namespace"),
    ],
)
def test_a_mapping_that_could_not_work_is_refused(tmp_path, sections, words):
    sandbox = Sandbox()
    load(sandbox, tmp_path)
    with pytest.raises(BadInput) as refused:
        sandbox.declare(fridges(**sections))
    assert words in str(refused.value)


def test_the_sandbox_finds_the_same_entity(tmp_path):
    sandbox = Sandbox()
    load(sandbox, tmp_path)
    contexts = [sandbox.start(fridges(BY_SERIAL), value, T0) for value in ("SN-1", "ex:dairy")]
    assert {(context.entity.iri, context.about) for context in contexts} == {(contexts[0].entity.iri, EX + "dairy")}


def test_erasing_an_entity_takes_its_iri(ledger, tmp_path):
    ledger.run(fridges("urn:person:", register=True), rows(("ada", 1), ("urn:person:ada", "bad")))
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.erase("urn:person:ada", "Asked to", confirm=True, by="officer")
    assert "person:ada" not in ledger.export()


def test_conclusions_do_not_depend_on_the_batch(tmp_path):
    chance = random.Random(7)
    values = ["SN-1", "SN-2", "101", "ex:fish", "spare", "ex:spare", "SN-9"]
    history = rows(*((chance.choice(values), chance.randint(-3, 9)) for _ in range(25)))
    found = []
    for batch in (1, 500):
        with Ledger(tmp_path / str(batch)) as ledger:
            load(ledger, tmp_path)
            ledger.run(fridges(BY_SERIAL | {"template": "ex:"}, register=True), history, batch=batch)
            found.append((conclusions(ledger), sorted(names(ledger))))
    assert found[0] == found[1]
    assert found[0][1] == ["SN-9", "dairy", "fish", "spare"]


def test_a_lookalike_value_is_not_a_second_iri(ledger):
    summary = ledger.run(fridges("urn:fridge:", register=True), rows(("Dairy-1", 1), ("dairy 1", 1)))
    assert (names(ledger), summary.unreadable) == (["Dairy-1"], 1)
