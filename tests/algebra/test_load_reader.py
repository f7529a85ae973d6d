"""A purpose's rules read the loads in force, and what they conclude rests on the version that they read."""

import random

import pytest
from support import ACT, T0, meaning, purpose, reading, reasons, records
from support.fridges import EX, MASTER, about, fridges, is_same, load, rows

from rightful import BadInput, Ledger, algebra
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.intake import commit
from rightful.algebra.perception import Perceiver
from rightful.algebra.registry import declared
from rightful.connectors.json_rows import row_from_mapping
from rightful.ledger.cones import cone

TOO_WARM = "{ ?entity ex:maxTemp ?m FILTER(?value > ?m) }"
LIMIT = {"limit": "{ ?entity ex:maxTemp ?limit }"}
WARM = fridges(lookups=LIMIT, meaning=meaning("?value - ?limit", when=TOO_WARM))
EXEMPT = "{ ?entity a ex:Exempt }"
EXEMPTIONS = "ex:dairy a ex:Exempt ."


def feed(ledger, events, key="test@1"):
    """Go on with a run that began before the loads changed."""
    session = ledger.session
    perceiver = Perceiver(declared(session.view(), key))
    ingestion = Ingestion(session, perceiver, deliver=lambda batch: commit(session.writer(), batch))
    ingestion.feed(row_from_mapping("feed", 1, event) for event in events)


def versions_under(ledger, record):
    loads = [ground for ground in cone(ledger.session.view(), record) if ground.iri.kind == "Load"]
    return sorted(f"{found.name}@{found.version}" for found in loads)


def test_each_row_is_judged_by_the_version_in_force(ledger, tmp_path):
    chance = random.Random(5)
    expected = []
    for version in range(1, 4):
        limits = {"dairy": chance.randint(0, 9), "fish": chance.randint(0, 9)}
        load(ledger, tmp_path, "".join(f"ex:{name} ex:maxTemp {limit} ." for name, limit in limits.items()))
        pairs = [(chance.choice(list(limits)), chance.randint(0, 12)) for _ in range(8)]
        ledger.run(WARM, rows(*pairs, start=version * 100))
        expected += [(name, value - limits[name], version) for name, value in pairs if value > limits[name]]

    assert about(ledger) == [name for name, _, _ in expected]
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [excess for _, excess, _ in expected]
    assert [versions_under(ledger, action) for action in ledger.actions()] == [[f"master@{v}"] for *_, v in expected]
    assert len(ledger.impact("master@2").actions) == sum(version == 2 for *_, version in expected)
    assert ledger.replay().ok
    assert is_same(ledger.what_if(WARM))
    ledger.baseline.save(tmp_path / "baseline.jsonl")
    assert is_same(ledger.baseline.compare(tmp_path / "baseline.jsonl", WARM))
    assert "master@1" in str(ledger.why(entity="dairy", at="2026-03-02T02:00:00Z"))


@pytest.mark.parametrize(
    "sections",
    [
        {"evidence": {"sample": {"of": "reading", "admit": TOO_WARM}}},
        {"claims": {"warm": {"of": "sample", "supports": TOO_WARM}}, "meaning": meaning(when="?warm")},
        {
            "features": {"over": {"of": "sample", "over": "1h", "value": "MAX(?value) - ?limit"}},
            "meaning": meaning("?over"),
        },
        {"meaning": meaning(importance="?limit")},
        {"actions": {"alert": ACT | {"when": "{ ?entity ex:maxTemp ?m FILTER(?x > ?m) }"}}},
        {"actions": {"alert": ACT | {"arguments": {"down_to": "?limit"}}}},
    ],
)
def test_every_stage_cites_what_it_read_and_falls_with_it(ledger, tmp_path, sections):
    load(ledger, tmp_path)
    load(ledger, tmp_path, "ex:acme a ex:Supplier .", name="unrelated")
    ledger.run(fridges(lookups=LIMIT, **sections), rows(("dairy", 9)))
    (action,) = ledger.actions()
    assert versions_under(ledger, action) == ["master@1"]
    assert "master@1" in str(ledger.why(action.iri))
    assert "load" in ledger.trace(action.iri).sources
    ledger.retract("master@1", "Wrong")
    assert "UNFIT" in str(ledger.why(action.iri))


def test_a_retraction_takes_signals_out_of_the_window(ledger, tmp_path):
    two = fridges(meaning=meaning(when=TOO_WARM), aggregate={"min-signals": 2})
    load(ledger, tmp_path)
    ledger.run(two, rows(("dairy", 9)))
    ledger.retract("master@1", "Wrong")
    load(ledger, tmp_path)
    ledger.run(two, rows(("dairy", 9), ("dairy", 9), start=1))
    assert [versions_under(ledger, action) for action in ledger.actions()] == [["master@2"]]
    assert is_same(ledger.what_if(two))
    assert ledger.replay().ok


NEGATIONS = [
    {"meaning": meaning(when=f"NOT EXISTS {EXEMPT}")},
    {"actions": {"alert": ACT | {"when": f"!EXISTS {EXEMPT}"}}},
    {"lookups": {"free": "{ ?entity a ex:Exempt BIND(1 AS ?free) }"}, "meaning": meaning(when="!BOUND(?free)")},
    {"claims": {"exempt": {"of": "sample", "supports": EXEMPT}}, "meaning": meaning(when="!?exempt")},
    {
        "features": {"exempt": {"value": EXEMPT, "type": "boolean"}},
        "meaning": meaning(when="!COALESCE(?exempt, false)"),
    },
]


@pytest.mark.parametrize("sections", NEGATIONS)
@pytest.mark.parametrize("loss", ["retracted", "emptied"])
def test_a_list_that_is_gone_never_acts_through_a_negation(ledger, tmp_path, sections, loss):
    load(ledger, tmp_path, MASTER + "ex:Exempt a ex:Class .")
    load(ledger, tmp_path, EXEMPTIONS, name="exempt")
    ledger.run(fridges(**sections), rows(("dairy", 1), ("fish", 1)))
    assert about(ledger) == ["fish"]
    assert "exempt@1" in versions_under(ledger, ledger.actions()[0])

    if loss == "retracted":
        ledger.retract("exempt@1", "Wrong")
    else:
        load(ledger, tmp_path, "ex:a ex:b ex:c .", name="exempt")
    with pytest.raises(BadInput, match="exempt@1"):
        ledger.run(fridges(**sections), rows(("dairy", 2), start=5))
    feed(ledger, rows(("dairy", 2), start=5))
    assert about(ledger) == ["fish"]
    assert reasons(ledger, "Rejection")[-1] == "rule-error"


@pytest.mark.parametrize("fridge", ["dairy", "fish"])
def test_a_claim_whose_load_was_retracted_is_unknown_until_it_is_weighed_again(ledger, tmp_path, fridge):
    events = {
        "reading": {"time": "at", "entity": "fridge", "fields": {"value": "number"}},
        "audit": {"time": "at", "entity": "fridge", "match": {"kind": "audit"}},
    }
    audited = fridges(
        events=events,
        evidence={"sample": "reading", "audit": "audit"},
        claims={"exempt": {"of": "audit", "supports": EXEMPT}},
        meaning=meaning(when="!?exempt", of="sample"),
    )
    load(ledger, tmp_path, MASTER + EXEMPTIONS)
    ledger.run(audited, [reading(0, None, fridge=fridge, kind="audit")])
    ledger.retract("master@1", "Wrong")
    load(ledger, tmp_path, MASTER + "ex:other a ex:Exempt .")
    assert ledger.run(audited, rows((fridge, 1), start=1)).actions == {}
    ledger.run(audited, [reading(2, None, fridge=fridge, kind="audit"), *rows((fridge, 1), start=3)])
    assert [versions_under(ledger, action) for action in ledger.actions()] == [["master@2"]]


def test_a_lookup_has_one_value_or_none_and_otherwise_errs(ledger, tmp_path):
    xsd = "http://www.w3.org/2001/XMLSchema#"
    limits = {
        "a": "3",
        "b": f'"4"^^<{xsd}int>',
        "c": "2.5, 2.50",
        "d": f'"1.5"^^<{xsd}float>',
        "two": "1, 2",
        "x": "[]",
    }
    load(ledger, tmp_path, "".join(f"ex:{name} ex:maxTemp {value} ." for name, value in limits.items()))
    defaulting = fridges(register=True, lookups=LIMIT, meaning=meaning("COALESCE(?limit, 99)"))
    summary = ledger.run(defaulting, rows(*((name, 1) for name in [*limits, "none"])))
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [3, 4, 2.5, 1.5, 99]
    assert summary.rejections[0].count == 2
    assert "?limit has more than one value" in summary.rejections[0].message
    assert versions_under(ledger, ledger.actions()[-1]) == ["master@1"]


def test_a_lookup_can_start_from_a_field_and_give_an_iri(ledger, tmp_path):
    load(ledger, tmp_path)
    by_serial = purpose(
        events={"reading": {"time": "at", "fields": {"value": "number", "serial": "text"}}},
        lookups={"site": "{ ?fridge ex:serial ?serial ; ex:site ?site }"},
        meaning=meaning(when="?site = ex:York"),
    )
    ledger.run(by_serial, [reading(0, 1, serial="SN-1"), reading(1, 2, serial="SN-2")], entity="e")
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [2]


def test_a_pattern_joins_the_context_with_the_loads(ledger, tmp_path):
    load(ledger, tmp_path)
    when = "{ ?item a alg:Evidence ; alg:about/ex:maxTemp ?m ; field:value ?v FILTER(?v > ?m) }"
    ledger.run(fridges(meaning=meaning(when=when)), rows(("dairy", 5), ("fish", 5)))
    assert about(ledger) == ["fish"]


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"meaning": meaning(when="{ ?f xe:maxTemp ?m FILTER(?value > ?m) }")}, "meaning.when: unknown prefix xe"),
        ({"meaning": meaning(when="{ ?entity a ex:Frige }")}, "class ex:Frige. Did you mean ex:Fridge"),
        ({"meaning": meaning(when="{ ?entity ex:stie ex:York }")}, "property ex:stie"),
        ({"meaning": meaning(when="{ ?f ex:maxTemp ?m FILTER(?value > ?m) }")}, "nothing leads to"),
        ({"meaning": meaning(when="{ ?entiy a ex:Fridge }")}, "Did you mean '?entity'"),
        ({"actions": {"go": {"when": "{ ?entity ex:maxTemp ?value }"}}}, "?value has no value in this rule"),
        ({"entity_iri": None, "meaning": meaning(when=TOO_WARM)}, "add `entity-iri`"),
        ({"lookups": {"limit": "{ ?entity ex:maxTemp ?m }"}}, "gives ?limit its value"),
        ({"lookups": {"limit": "1 + 1"}}, "one pattern"),
        ({"lookups": {"value": "{ ?entity ex:maxTemp ?value }"}}, "two things"),
        ({"lookups": LIMIT | {"twin": "{ ?twin ex:maxTemp ?limit }"}}, "cannot read ?limit"),
        ({"lookups": {"f": "{ ?f ex:maxTemp ?value }"}, "actions": {"go": {"when": "BOUND(?f)"}}}, "cannot read ?f"),
        ({"features": {"f": {"of": "sample", "over": "1h", "value": "SUM(IF(ex:a, 1, 0))"}}}, "outside it"),
    ],
)
def test_a_rule_that_could_not_work_is_refused_on_loading(tmp_path, sections, words):
    sandbox = algebra.Sandbox()
    load(sandbox, tmp_path)
    with pytest.raises(BadInput) as refused:
        sandbox.declare(fridges(**sections))
    assert words in str(refused.value)


def test_a_declared_prefix_serves_a_load_that_has_none(ledger, tmp_path):
    (tmp_path / "limits.nt").write_text(f'<{EX}dairy> <{EX}site> "Leeds" .\n')
    ledger.load(tmp_path / "limits.nt")
    declaring = fridges(":", prefixes={":": EX}, meaning=meaning(when="{ ?entity :site 'Leeds' }"))
    assert ledger.run(declaring, rows(("dairy", 1))).actions == {"alert": 1}


def test_the_sandbox_reads_and_retracts_loads(tmp_path):
    sandbox = algebra.Sandbox()

    def interpreted():
        admission = sandbox.start(WARM, "dairy", T0)
        raw, event = sandbox.perceive(admission, "reading", {"value": 9.0})
        evidence = [algebra.admit(admission, raw, event, "sample").value]
        return algebra.interpret(algebra.assemble_context(admission, evidence), event, evidence, []).value

    first = load(sandbox, tmp_path)
    assert interpreted().axes == {"x": 1}
    sandbox.retract(first, "Wrong")
    with pytest.raises(BadInput, match="retracted: master@1"):
        interpreted()
    second = load(sandbox, tmp_path, MASTER.replace("maxTemp 8", "maxTemp 5"))
    found = interpreted()
    assert (found.axes, second.iri in found.grounds, first.iri in found.grounds) == ({"x": 4}, True, False)


def test_what_if_tries_master_data_on_rows_that_came_before_it(ledger, tmp_path):
    ledger.run(fridges(None, register=True, meaning=meaning(when="?value > 8")), rows(("dairy", 5), ("fish", 5)))
    load(ledger, tmp_path)
    load(ledger, tmp_path, MASTER.replace("maxTemp 8", "maxTemp 1"))
    differences = ledger.what_if(WARM).differences
    assert [(difference.change, difference.after.entity) for difference in differences] == [("added", "fish")]
    with pytest.raises(BadInput, match="no load of the history has the term ex:Frige"):
        ledger.what_if(fridges(meaning=meaning(when="{ ?entity a ex:Frige }")))


def test_an_approval_is_decided_on_the_version_in_force(ledger, tmp_path):
    load(ledger, tmp_path)
    ledger.run(fridges(actions={"stop": {"when": "{ ?entity ex:maxTemp ?m FILTER(?x > ?m) }"}}), rows(("dairy", 9)))
    load(ledger, tmp_path, MASTER.replace("maxTemp 8", "maxTemp 10"))
    ledger.approvals.enrol("ada")
    ledger.approvals.approve(ledger.approvals.list()[0].id, by="ada")
    assert ledger.actions() == []


def test_cones_stay_bounded_across_versions(ledger, tmp_path):
    sizes = []
    for version in range(6):
        load(ledger, tmp_path, f"ex:dairy ex:maxTemp {version} .")
        ledger.run(WARM, rows(*[("dairy", 9)] * 3, start=version * 70))
        sizes.append(len(cone(ledger.session.view(), ledger.actions()[-1])))
    assert len(set(sizes)) == 1


def test_a_purpose_that_reads_no_load_stores_the_same_beside_one(tmp_path):
    def stored(folder, *, with_load):
        with Ledger(folder) as ledger:
            if with_load:
                load(ledger, tmp_path)
            ledger.run(fridges(None, register=True), rows(("dairy", 9)))
            ledger.baseline.save(folder / "baseline")
            *_, entry = ledger.session.journal().entries()
            return len(entry.header.reads), len(entry.body.turtle), (folder / "baseline").read_text().count("\n")

    assert stored(tmp_path / "with", with_load=True) == stored(tmp_path / "without", with_load=False)
