"""Loaded shapes bind every later load and commit, and what could not be judged is refused on loading."""

import random
from dataclasses import replace

import pyoxigraph as ox
import pytest
import support
from graph.shacl.test_reach import Listed
from support import fridges, purpose, reading, readings, records, served

from rightful import BadInput, Ledger, Stopped
from rightful.core.vocabulary import TURTLE_PREFIXES
from rightful.graph.shacl.paths import Walk
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import validate_graph
from rightful.graph.shacl.worker import Worker
from rightful.ledger import writer
from rightful.ledger.loads import record_check, service, shapes
from rightful.ledger.loads.surroundings import as_ntriples
from rightful.ledger.loads.vetting import vet_shapes
from rightful.ledger.rdf.store_validation import validate_by_loaded_shapes

EX = "https://example.org/ns#"
HEAD = f"""{TURTLE_PREFIXES}@prefix ex: <{EX}> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
SUPPLIER = "ex:S sh:targetClass ex:Supplier ; sh:property [ sh:path ex:site ; sh:class ex:Site ; sh:minCount 1 ] ."
AT_MOST_60 = "ex:Cool sh:targetClass alg:Evidence ; sh:property [ sh:path field:value ; sh:maxInclusive 60 ] ."
NO_REFUND = """ex:NoRefund sh:targetClass gate:Judgement ; sh:property [
    sh:path (gate:intent gate:tool) ; sh:not [ sh:hasValue "refund" ] ; sh:message "Refunds are closed." ] ."""


@pytest.fixture
def put(tmp_path):
    def write(triples, name):
        (tmp_path / f"{name}.ttl").write_text(HEAD + triples, "utf-8")
        return tmp_path / f"{name}.ttl"

    return write


def refusal(action, *arguments, **options):
    with pytest.raises(BadInput) as raised:
        action(*arguments, **options)
    return raised.value


def with_query(pattern, target="alg:Evidence"):
    prefixes = HEAD.replace("@prefix", "PREFIX").replace("> .", ">")
    return f'ex:Q sh:targetClass {target} ; sh:sparql [ sh:select """{prefixes} SELECT $this {{ {pattern} }}""" ] .'


def by_loaded_shapes(ledger):
    """What `validate` adds to the findings of our own shapes, for which it would start the index."""
    return validate_by_loaded_shapes(ledger.session.view(), timeout=60, reference=False, progress=None).violations


def values(ledger):
    return [record["field:value"] for record in records(ledger, "Evidence")]


# Loads


def test_a_load_that_breaks_the_shapes_writes_nothing_and_has_the_findings_of_validate(ledger, put):
    rules = put(SUPPLIER, "rules")
    ledger.load(rules, shapes=True)
    ledger.load(put("ex:acme a ex:Supplier ; ex:site ex:a . ex:a a ex:Site .", "suppliers"))
    entries = ledger.session.journal().last_position()
    bad = put("ex:acme a ex:Supplier ; ex:site ex:b . ex:bolt a ex:Supplier .", "suppliers")
    error = refusal(ledger.load, bad)
    expected = ledger.validate(bad, shapes=rules, engine="pyshacl")
    assert (error.code, len(expected.violations)) == ("breaks-shape", 2)
    assert tuple(error.fields["violations"]) == expected.violations
    assert replace(expected, files=()).render().strip() in error.message
    assert ledger.session.journal().last_position() == entries


def test_loads_are_judged_together_and_one_may_not_break_another(ledger, put):
    ledger.load(put(SUPPLIER, "rules"), shapes=True)
    ledger.load(put("ex:Plant rdfs:subClassOf ex:Site . ex:Maker rdfs:subClassOf ex:Supplier .", "schema"))
    ledger.load(put("ex:a a ex:Plant .", "sites"))
    ledger.load(put("ex:acme a ex:Maker ; ex:site ex:a .", "suppliers"))
    for triples, name in [("ex:b a ex:Plant .", "sites"), ("ex:Maker rdfs:subClassOf ex:Supplier .", "schema")]:
        assert [found.focus for found in refusal(ledger.load, put(triples, name)).fields["violations"]] == [f"{EX}acme"]
    assert refusal(ledger.load, put("ex:bolt a ex:Maker .", "more")).code == "breaks-shape"
    stricter = put(SUPPLIER.replace("minCount 1", "minCount 2"), "rules")
    assert "the loads in force break" in refusal(ledger.load, stricter, shapes=True).message
    assert [load.version for load in ledger.loads()] == ["1"] * 4


def test_what_retractions_break_is_reported_and_can_be_mended_one_load_at_a_time(ledger, put):
    ledger.load(put(SUPPLIER, "rules"), shapes=True)
    north, south = put("ex:a a ex:Site .", "north"), put("ex:b a ex:Site .", "south")
    for file in (north, south, put("ex:acme a ex:Supplier ; ex:site ex:a . [] a ex:Supplier ; ex:site ex:b .", "s")):
        ledger.load(file)
    ledger.retract("north@1", "Wrong")
    ledger.retract("south@1", "Wrong")
    assert sorted(found.value for found in by_loaded_shapes(ledger)) == [f"{EX}a", f"{EX}b"]
    assert len(ledger.validate(shapes=put(SUPPLIER, "rules")).violations) == 2
    assert refusal(ledger.load, put("[] a ex:Supplier ; ex:site ex:b .", "s")).code == "breaks-shape"
    ledger.load(north)
    ledger.load(south)
    assert not by_loaded_shapes(ledger)


def test_a_load_is_judged_with_the_records_that_it_points_to(ledger, put):
    ledger.run(purpose(), readings(5, 70), entity="oven")
    path = "sh:path ex:shows ; sh:class alg:Result ; sh:property [ sh:path field:value ; sh:maxInclusive 9 ]"
    ledger.load(put(f"ex:N sh:targetClass ex:Note ; sh:property [ {path} ] . {AT_MOST_60}", "rules"), shapes=True)
    low, high = (record.iri for record in records(ledger, "Evidence"))
    ledger.load(put(f"ex:n a ex:Note ; ex:shows <{low}> .", "notes"))
    for wrong in (high, f"urn:rightful:{'0' * 32}/Evidence1"):
        error = refusal(ledger.load, put(f"ex:n a ex:Note ; ex:shows <{wrong}> .", "notes"))
        assert [found.shape for found in error.fields["violations"]] == [f"{EX}N"]


def test_shapes_that_arrive_while_a_load_is_written_still_bind_it(store, put, monkeypatch):
    write_tree = service.write_tree

    def write_after_shapes(lines, write):
        monkeypatch.undo()
        with Ledger(store) as other:
            other.load(put(SUPPLIER, "rules"), shapes=True)
        return write_tree(lines, write)

    monkeypatch.setattr(service, "write_tree", write_after_shapes)
    with Ledger(store) as ledger:
        assert refusal(ledger.load, put("ex:acme a ex:Supplier .", "suppliers")).code == "breaks-shape"
        assert [load.name for load in ledger.loads()] == ["rules"]


def test_shapes_and_data_are_not_taken_for_each_other(ledger, put, caplog):
    assert "--shapes" in refusal(ledger.load, put(SUPPLIER, "rules")).message
    assert "without --shapes" in refusal(ledger.load, put("ex:a a ex:Site .", "sites"), shapes=True).message
    assert not ledger.folder.exists()
    ledger.load(put(f"{SUPPLIER} ex:a ex:name 'A' .", "both"))
    assert "holds shapes too" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ex:A sh:targetClass alg:Evidnce ; sh:nodeKind sh:IRI .", "Did you mean 'alg:Evidence'"),
        ("ex:A sh:targetClass ex:B ; sh:property [ sh:path ex:p ; sh:mincount 1 ] .", "sh:minCount"),
        ("ex:A sh:targetClass alg:Entity ; sh:path alg:entityOf ; sh:maxCount 9 .", "inferred"),
        ("ex:A sh:targetSubjectsOf con:obligation ; sh:nodeKind sh:IRI .", "inferred"),
        ("ex:A sh:targetClass ex:B ; sh:node ex:Elsewhere .", "do not describe"),
        ("ex:A sh:targetClass ex:B ; sh:property [ sh:minCount 1 ] .", "no sh:path"),
        ("ex:A sh:targetClass ex:B ; sh:pattern '(' .", "cannot be read"),
        ("ex:A sh:targetClass ex:B ; sh:property [ sh:path ex:p ; sh:not ex:A ] .", "may have no answer"),
        (
            "ex:A sh:targetClass alg:Claim ; sh:property [ sh:path prov:wasRevisionOf ; sh:node ex:A ] .",
            "whole history",
        ),
        ("ex:A sh:targetClass ex:B ; sh:rule [] .", "sh:rule"),
        ("ex:A sh:targetClass ex:B . ex:o owl:imports ex:more .", "imports"),
        ("ex:A sh:targetClass ex:B . ex:o owl:imports ex:more . ex:more ex:note 1 .", "imports"),
        ("ex:A sh:targetClass alg:Entity ; sh:path [ sh:inversePath alg:entity ] ; sh:maxCount 9 .", "later record"),
        ("ex:A sh:targetClass alg:Claim ; sh:path [ sh:oneOrMorePath prov:wasRevisionOf ] .", "whole history"),
        (with_query("$this alg:entity ?e . ?other alg:entity ?e"), "later record"),
        (with_query("?any a gate:Judgement", target="ex:Supplier"), "later record"),
        (with_query("?any ex:p ?b"), "not joined to $this"),
        (with_query("$this ex:p ?a SERVICE <x:y> { ?a ex:p ?b }"), "SERVICE"),
        (with_query("$this nowhere:p ?a"), "cannot be read"),
    ],
)
def test_shapes_that_could_not_be_judged_are_refused_with_the_reason(ledger, put, text, reason):
    assert reason in refusal(ledger.load, put(text, "rules"), shapes=True).message


# Commits


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ("sh:datatype xsd:hexBinary", '"0F"^^xsd:hexBinary', '"xyz"^^xsd:hexBinary'),
        ("sh:datatype xsd:decimal", "0." + "1" * 30, '"1e3"^^xsd:decimal'),
        ("sh:pattern '^(?!foo)'", "'bar'", "'foo'"),
        ("sh:minCount 1 ], [ sh:path ex:next ; sh:node ex:Part", "1", None),
    ],
)
def test_a_commit_is_judged_by_whichever_engine_is_right(constraint, good, bad, monkeypatch):
    def in_this_process(self, data, graph, **_):
        return validate_graph(ox.parse(data, ox.RdfFormat.N_TRIPLES), graph)

    def findings(value):
        """The last of a chain of ten parts has the value, and the first and the last are judged."""
        values = [*[good] * 9, value]
        text = "".join(f"ex:n{number} ex:code {value} ." for number, value in enumerate(values) if value)
        text += "".join(f"ex:n{number} ex:next ex:n{number + 1} ." for number in range(9))
        triples = [tuple(map(str, quad.triple)) for quad in ox.parse(HEAD + text, ox.RdfFormat.TURTLE)]
        found = []
        for node in (f"<{EX}n0>", f"<{EX}n9>"):
            walk = Walk(Listed(triples))
            walk.follow(loaded.reaches.of(part), [node])
            found += loaded.check_nodes([(part, node)], as_ntriples(walk.triples), worker=Worker())
        return sorted(finding.focus.removeprefix(EX) for finding in found)

    monkeypatch.setattr(Worker, "validate", in_this_process)
    part = ox.NamedNode(EX + "Part")
    text = f"{HEAD} ex:Part a owl:Class ; sh:property [ sh:path ex:code ; {constraint} ] ."
    loaded = shapes.LoadedShapes(Statements.of(ox.parse(text, ox.RdfFormat.TURTLE)), name="rules", called="rules")
    vet_shapes(loaded)
    assert findings(good) == []
    assert findings(bad) == (["n9"] if bad else ["n0", "n9"])


def test_a_run_loses_no_good_row_whatever_its_batches(tmp_path, put):
    """A refused row must not count towards the next one's total."""
    rules = put(f"{AT_MOST_60} ex:Sum sh:targetClass alg:Feature ; sh:path prov:value ; sh:maxInclusive 300 .", "rules")
    chance = random.Random(3)
    series = [chance.randint(1, 80) for _ in range(24)]
    kept = []
    for value in series:
        if value <= 60 and sum(kept) + value <= 300:
            kept.append(value)
    summed = purpose(features={"total": {"of": "sample", "value": "SUM(?value)", "over": "1d"}})
    for batch in (1, 500):
        with Ledger(tmp_path / str(batch)) as ledger:
            ledger.load(rules, shapes=True)
            summary = ledger.run(summed, readings(*series), entity="oven", batch=batch)
            assert values(ledger) == kept
            (count,) = [count for count in summary.rejections if count.reason == "breaks-shape"]
            assert (count.count, summary.refused) == (len(series) - len(kept),) * 2
            assert count.line == 1 + next(place for place, value in enumerate(series) if value > 60)
            assert count.message == f"It breaks the shape {EX}Cool of rules@1: field:value must be at most 60."


def test_a_store_whose_shapes_changed_verifies_replays_and_copies(ledger, put, tmp_path):
    rows = readings(50, 70, 90)
    ledger.load(put(AT_MOST_60, "rules"), shapes=True)
    assert ledger.run(purpose(), rows, entity="oven").refused == 2
    assert ledger.run(purpose(), rows, entity="oven").duplicates == 3
    ledger.load(put(AT_MOST_60.replace("60", "80"), "rules"), shapes=True)
    ledger.run(purpose(), rows, entity="oven")
    assert values(ledger) == [50, 70]
    ledger.load(put(AT_MOST_60.replace("60", "55"), "rules"), shapes=True)
    assert ledger.verify().ok
    assert ledger.replay().ok
    assert ledger.copy(tmp_path / "copy").ok
    with Ledger(tmp_path / "copy") as copy:
        assert copy.run(purpose(), [reading(9, 56)], entity="oven").refused == 1
        report = copy.validate()
        assert [float(found.value) for found in report.violations] == [70]
        assert report.violations == copy.validate(shapes=tmp_path / "rules.ttl", engine="pyshacl").violations
        assert "sh:maxInclusive 55" in report.render("turtle")


def test_rows_of_an_entity_that_breaks_a_shape_are_refused_and_no_others(ledger, put):
    ledger.load(put("ex:E sh:targetClass alg:Entity ; sh:path core:name ; sh:pattern '^oven' .", "rules"), shapes=True)
    event = support.READING | {"entity": {"from": "of", "register": True}, "id": "id"}
    rows = [reading(n, n, of=name, id="same") for n, name in enumerate(["pot", "oven-1", "pot", "oven-2"])]
    assert ledger.run(purpose(events={"reading": event}), rows).refused == 2
    assert values(ledger) == [1, 3]
    assert refusal(ledger.register, "pan").http_status == 422


def test_a_record_is_judged_with_earlier_entries_and_with_the_hierarchy_of_the_loads(ledger, put):
    ledger.register("old")
    ledger.register("oven")
    ledger.load(put("alg:Result rdfs:subClassOf ex:Fact .", "schema"))
    entity = "sh:path alg:entity ; sh:class alg:Entity ; sh:property [ sh:path core:name ; sh:in ('oven') ]"
    ledger.load(put(f"ex:F sh:targetClass ex:Fact ; sh:property [ {entity} ] .", "rules"), shapes=True)
    assert [ledger.run(purpose(), readings(1), entity=name).refused for name in ("old", "oven")] == [1, 0]


@pytest.mark.parametrize(
    "target",
    [
        "sh:targetObjectsOf alg:about ; sh:path",
        "sh:targetClass alg:Evidence ; sh:path alg:about ; sh:property [ sh:path",
    ],
)
def test_a_path_leads_from_a_record_through_the_loads_in_force(ledger, put, tmp_path, target):
    fridges.load(ledger, tmp_path)
    ledger.load(put("ex:Leeds a ex:Plant . ex:Plant rdfs:subClassOf ex:Site .", "sites"))
    ledger.load(put(f"ex:A {target} ex:site ; sh:class ex:Site {']' * target.count('[')} .", "rules"), shapes=True)
    rows = fridges.rows(("fish", 1), ("dairy", 2), ("fish", 3))
    assert ledger.run(fridges.fridges(), rows).refused == 2
    assert fridges.about(ledger, "Evidence") == ["dairy"]
    ledger.load(put("ex:York a ex:Site .", "more"))
    ledger.retract("sites@1", "Closed")
    ledger.run(fridges.fridges(), fridges.rows(("dairy", 4), ("fish", 5), start=3))
    assert values(ledger) == [2, 5]


def test_a_users_property_on_a_record_is_judged_and_cannot_be_followed_backwards(ledger, put, tmp_path):
    fridges.load(ledger, tmp_path)
    mapped = fridges.fridges(fields={"value": {"type": "number", "property": "ex:maxTemp"}})
    shape = "ex:T sh:targetSubjectsOf ex:maxTemp ; sh:path ex:maxTemp ; sh:maxInclusive 9"
    ledger.load(put(f"{shape} .", "rules"), shapes=True)
    ledger.run(mapped, fridges.rows(("fish", 10), ("fish", 9)))
    assert values(ledger) == [9]
    unique = "sh:property [ sh:path [ sh:inversePath ex:maxTemp ] ; sh:maxCount 1 ]"
    ledger.load(put(f"{shape} ; {unique} .", "rules"), shapes=True)
    assert "follows backwards" in refusal(ledger.run, mapped, fridges.rows(("fish", 8), start=2)).message


def test_warnings_refuse_nothing(ledger, put, caplog):
    mild = (AT_MOST_60 + SUPPLIER).replace("] .", "; sh:severity sh:Warning ] .").replace("Warning", "Info", 1)
    ledger.load(put(mild, "rules"), shapes=True)
    ledger.load(put("ex:acme a ex:Supplier .", "suppliers"))
    assert "1 finding" in caplog.text
    assert ledger.run(purpose(), readings(70), entity="oven").refused == 0
    assert sorted(found.level for found in by_loaded_shapes(ledger)) == ["info", "warning"]


@pytest.mark.parametrize("are_first", [True, False])
def test_shapes_that_commit_while_a_batch_is_decided_bind_it(store, put, monkeypatch, are_first):
    require_valid = writer.AcceptedForms.require_valid

    def validate_after_shapes(validation, drafts):
        if "alg:Evidence," in drafts[-1].body.turtle:
            monkeypatch.undo()
            with Ledger(store) as other:
                other.load(put(AT_MOST_60, "rules"), shapes=True)
        require_valid(validation, drafts)

    monkeypatch.setattr(writer.AcceptedForms, "require_valid", validate_after_shapes)
    with Ledger(store) as ledger:
        if not are_first:
            ledger.load(put(SUPPLIER, "rules"), shapes=True)
        ledger.run(purpose(), readings(70, 50), entity="oven")
        assert values(ledger) == [50]


def test_a_query_joins_a_record_to_master_data_in_steps_that_do_not_grow_with_it(ledger, put, monkeypatch):
    ovens = "".join(f"ex:o{n} ex:tag 'oven-{n}' ; ex:model [ ex:limit {n} ] .\n" for n in range(2000))
    ledger.load(put(ovens, "ovens"))
    pattern = "$this field:value ?v ; alg:entity/core:name ?n . ?o ex:tag ?n ; ex:model/ex:limit ?l FILTER (?v > ?l)"
    ledger.load(put(with_query(pattern), "rules"), shapes=True)
    monkeypatch.setattr(record_check, "MAX_STEPS", 100)
    ledger.run(purpose(), readings(1499, 1501, 1500), entity="oven-1500")
    assert values(ledger) == [1499, 1500]

    monkeypatch.setattr(record_check, "MAX_STEPS", 10)
    (count,) = ledger.run(purpose(), [reading(5, 1)], entity="oven-1500").rejections
    assert "Narrow the shape" in count.message


def test_an_endless_query_fails_the_commits_that_it_targets_and_no_others(ledger, put, monkeypatch):
    endless = " ".join(f"$this ?p{n} ?o{n} ." for n in range(12))
    ledger.load(put(with_query(f"{endless} FILTER (STR(?o0) = CONCAT(STR(?o11), 'x'))"), "rules"), shapes=True)
    monkeypatch.setattr(shapes, "COMMIT_SECONDS", 0.3)
    error = refusal(ledger.run, purpose(), readings(1), entity="oven")
    assert (error.code, "rules@1" in error.message) == ("timeout", True)
    ledger.register("another")
    ledger.retract("rules@1", "It never ends")
    assert ledger.run(purpose(), readings(1), entity="oven").new == 1


def test_a_pattern_that_would_backtrack_for_ever_ends(ledger, put):
    ledger.load(put("ex:E sh:targetClass alg:Entity ; sh:path core:name ; sh:pattern '^(a+)+$' .", "r"), shapes=True)
    assert refusal(ledger.register, "a" * 60 + "b").code == "breaks-shape"


def test_a_call_that_breaks_a_shape_is_denied_and_recorded(ledger, put, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {refund: allow, look: allow}")
    gate = ledger.gate(tmp_path / "gate.yaml", create=True)
    refund = gate.guard(lambda: "paid", name="refund")
    assert refund() == "paid"
    with Ledger(ledger.folder) as other:
        other.load(put(NO_REFUND, "rules"), shapes=True)
    with pytest.raises(Stopped, match=f"{EX}NoRefund of rules@1: Refunds are closed.") as stopped:
        refund()
    assert "Refunds are closed" in str(ledger.why(stopped.value.verdict.id))
    assert [gate.check(tool, {}).outcome for tool in ("refund", "look")] == ["deny", "allow"]
    assert len(records(ledger, "Attempt")) == 1
    assert ledger.replay().ok


def test_a_shape_is_judged_on_the_statements_that_are_derived_from_a_call(ledger, put, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {pay: allow}")
    small = "sh:property [ sh:path (gate:argument field:amount) ; sh:minCount 1 ; sh:maxInclusive 100 ]"
    by_clerk = "sh:property [ sh:path (prov:wasGeneratedBy prov:wasAssociatedWith core:name) ; sh:hasValue 'clerk' ]"
    no_text = "ex:Items sh:targetClass gate:JsonList ; sh:path (gate:item gate:value) ; sh:datatype xsd:integer ."
    ledger.load(put(f"ex:Pay sh:targetClass gate:Intent ; {small} ; {by_clerk} . {no_text}", "rules"), shapes=True)
    gate = ledger.gate(tmp_path / "gate.yaml", principal="clerk")
    calls = [{"amount": 100, "to": [1]}, {"amount": 100.01}, {"amount": "9"}, {}, {"amount": 1, "to": [1, "2"]}]
    assert [gate.decide("pay", arguments).outcome for arguments in calls] == ["allow"] + ["deny"] * 4
    assert ledger.gate(tmp_path / "gate.yaml", principal="intern").decide("pay", calls[0]).outcome == "deny"
    whole = ledger.validate(shapes=tmp_path / "rules.ttl", engine="pyshacl")
    assert len(whole.violations) == 5
    assert by_loaded_shapes(ledger) == ()


def test_the_server_denies_a_call_and_answers_other_refusals_with_422(ledger, put, tmp_path):
    silent = "ex:Silent sh:targetClass gate:SessionFact ; sh:nodeKind sh:Literal ."
    policy = tmp_path / "gate.yaml"
    policy.write_text("session: [user]\ntools: {refund: allow}")
    ledger.load(put(NO_REFUND + silent, "rules"), shapes=True)
    with served.client(ledger, policy=policy) as client:
        decision = client.post("/api/decisions", json={"tool": "refund"}).json()
        assert (decision["outcome"], "Refunds are closed" in decision["message"]) == ("deny", True)
        response = client.post("/api/conversations", json={"conversation": "c", "session": {"user": 1}})
        assert (response.status_code, response.json()["error"]["code"]) == (422, "breaks-shape")
