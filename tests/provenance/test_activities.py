"""Every record has one activity, and every activity its agent, plan and time, in new stores and in old ones."""

import re
from datetime import UTC, datetime

import pytest
from formats.frozen import unpack
from prov.constants import PROV_ATTR_AGENT, PROV_ATTR_PLAN
from prov.model import ProvAssociation, ProvDocument
from support import exported_graph, purpose, readings, records
from support.gates import Desk, run

from rightful import Ledger
from rightful.core.iris import Iri
from rightful.core.resources import EXAMPLES
from rightful.demos.examples import example
from rightful.ledger.cones import cone

DEMOS = sorted(manifest.parent.name for name in ("demo", "script") for manifest in EXAMPLES.glob(f"*/{name}.json"))
NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
GENERATIONS = "SELECT ?record (COUNT(?activity) AS ?n) { ?record prov:wasGeneratedBy ?activity } GROUP BY ?record"
ASSOCIATED = """SELECT ?activity {
    ?activity prov:qualifiedAssociation ?association .
    ?association prov:agent ?agent ; prov:hadPlan ?plan .
    FILTER EXISTS { ?activity prov:wasAssociatedWith ?agent }
    FILTER EXISTS { ?agent a prov:Agent }
    FILTER EXISTS { ?plan a ?kind } }"""
TIMED = "SELECT ?activity { ?activity a prov:Activity ; prov:startedAtTime|prov:endedAtTime ?time }"
RESPONSIBILITY = """SELECT DISTINCT ?agent ?plan {
    ?record a %s ; prov:wasGeneratedBy/prov:qualifiedAssociation ?association .
    ?association prov:agent/core:name ?agent ; prov:hadPlan ?plan }"""


def assert_each_record_has_one_activity(ledger, select):
    expected = {(record.iri, 1) for record in records(ledger) if record.prov_type != "prov:Activity"}
    # A call has six clauses, whether or not its entry stores them.
    for judgement in records(ledger, "Judgement"):
        expected |= {(judgement.iri.replace("Judgement1", f"Clause{number}"), 1) for number in range(1, 7)}
    assert set(select(GENERATIONS)) == expected


def responsible_for(select, kind):
    """The agent and the plan behind the records of a class. A plan is given by its class, or as a module's logic."""
    return {(agent, plan.rpartition("/")[2].rstrip("1")) for agent, plan in select(RESPONSIBILITY % kind)}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A store of 0.1.0 in which every module has worked."""
    with Ledger(unpack("whole", tmp_path_factory.mktemp("old"))) as ledger:
        yield ledger


@pytest.fixture(scope="module")
def select_old(old):
    return exported_graph(old)


@pytest.mark.parametrize("name", [name for name in DEMOS if example(name).needs_store])
def test_in_every_demo_each_record_has_an_activity_with_agent_plan_and_time(ledger, name):
    ledger.demo(name)
    select = exported_graph(ledger)
    assert_each_record_has_one_activity(ledger, select)
    activities = sorted(select("SELECT ?activity { ?activity a prov:Activity }"))
    assert sorted(select(ASSOCIATED)) == activities
    assert sorted(select(TIMED)) == activities


def test_an_old_store_lacks_only_what_it_never_kept(old, select_old):
    assert_each_record_has_one_activity(old, select_old)
    activities = set(select_old("SELECT ?activity { ?activity a prov:Activity }"))
    assert {activity.kind for (activity,) in activities - set(select_old(ASSOCIATED))} == {
        "RecordedRun",
        "RecordedCall",
    }
    untimed = select_old("SELECT ?kind { ?it core:command ?kind FILTER NOT EXISTS { ?it prov:endedAtTime ?time } }")
    assert {kind for (kind,) in untimed} == {"enrol", "declare", "declare-arrow", "register", "gate-policy"}
    assert select_old("SELECT ?kind { ?run har:importedBy/core:command ?kind }") == [("harness-import",)]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("alg:RawData", {("Rightful", "Purpose")}),
        ("alg:Action", {("Rightful", "Purpose")}),
        ("alg:Purpose", {("Rightful", "algebra-")}),
        ("core:Approval", {("lead", "Purpose"), ("lead", "GatePolicy")}),
        ("core:Withdrawal", {("maker", "core-")}),
        ("core:Token", {("Rightful", "core-")}),
        ("con:Issuance", {("governor", "contracts-")}),
        ("con:Binding", {("governor", "Contract")}),
        ("con:Decision", {("Rightful", "Contract")}),
        ("mem:Belief", {("cook", "memory-")}),
        ("har:Remark", {("Rightful", "harness-")}),
        ("gate:Judgement", {("agent", "GatePolicy")}),
        ("gate:Outcome", {("agent", "GatePolicy")}),
        ("gate:Fact", {("agent", "GatePolicy")}),
        ("gate:Charge", {("Rightful", "GatePolicy")}),
        ("gate:CallLabel", {("lead", "GatePolicy")}),
    ],
)
def test_the_agent_and_the_plan_are_the_real_ones(select_old, kind, expected):
    assert responsible_for(select_old, kind) == expected


def test_one_name_is_one_agent(select_old):
    agents = select_old("SELECT DISTINCT ?agent ?name { ?any prov:wasAssociatedWith ?agent . ?agent core:name ?name }")
    assert len(agents) == len({name for _, name in agents})
    assert select_old('SELECT ?agent { ?it a core:Approver ; core:name "lead" ; prov:specializationOf ?agent }') == [
        (agent,) for agent, name in agents if name == "lead"
    ]


def test_the_path_still_gives_exactly_the_cone(old, select_old):
    view = old.session.view()
    for record in [*records(old, "Judgement"), *records(old, "Action"), *records(old, "Reply")]:
        reached = select_old(f"SELECT ?ground {{ <{record.iri}> (prov:wasDerivedFrom|prov:hadMember)+ ?ground }}")
        assert {ground for (ground,) in reached} == {ground.iri for ground in cone(view, record)} - {record.iri}


def test_the_export_passes_our_shapes_the_constraints_of_prov_and_the_reasoner(old, tmp_path):
    old.export(tmp_path / "all.nt")
    assert old.validate(tmp_path / "all.nt").violations == ()
    assert old.validate(tmp_path / "all.nt", prov=True).violations == ()
    assert old.reason().inconsistencies == ()


def test_loads_erasures_and_declarations_have_their_agent_and_time(tmp_path):
    (tmp_path / "parts.ttl").write_text("<urn:axle> <urn:size> 1 .")
    with Ledger(tmp_path / "store", clock=lambda: NOON) as ledger:
        ledger.load(tmp_path / "parts.ttl", by="ada")
        ledger.approvals.enrol("officer", ["eraser"])
        ledger.register("gone")
        ledger.erase("gone", "On request", confirm=True, by="officer")
        select = exported_graph(ledger)
        assert_each_record_has_one_activity(ledger, select)
        assert ledger.replay().problems == 1  # That is the erasure.
    assert responsible_for(select, "core:Load") == {("ada", "core-")}
    assert responsible_for(select, "core:Erasure") == {("officer", "core-")}
    times = select("SELECT ?time { ?it a core:Transaction OPTIONAL { ?it prov:endedAtTime ?time } }")
    assert set(times) == {(NOON,)}


def test_an_erased_principal_is_gone_though_its_charge_stays(tmp_path):
    desk = Desk(tmp_path)
    gate = desk.gate("tools: {pay: {mode: allow, once: true}}", principal="zebedee")
    run(gate, "pay", invoice="quagga")
    assert "zebedee" in desk.ledger.export()
    desk.ledger.approvals.enrol("officer", ["eraser"])
    desk.ledger.erase("one", "On request", confirm=True, by="officer")
    for part in ("data", "prov"):
        assert not re.search("zebedee|quagga", desk.ledger.export(part=part))
    assert responsible_for(exported_graph(desk.ledger), "gate:Charge") == {("Rightful", "gate-2")}
    desk.close()


def test_any_name_can_be_an_agent_and_two_stores_share_none(tmp_path):
    name = 'Ada <é>; "x"/..'
    agents = []
    for store in ("one", "two"):
        desk = Desk(tmp_path, tmp_path / store)
        run(desk.gate("tools: {look: allow}", principal=name), "look")
        agents += exported_graph(desk.ledger)(
            "SELECT ?it ?name { ?any a gate:Attempt ; prov:wasAssociatedWith ?it . ?it core:name ?name }"
        )
        document = ProvDocument.deserialize(content=desk.ledger.export(part="prov"), format="rdf")
        associations = [dict(found.formal_attributes) for found in document.get_records(ProvAssociation)]
        plans = {found[PROV_ATTR_PLAN].uri for found in associations if found[PROV_ATTR_AGENT].uri == agents[-1][0]}
        assert [Iri(plan).kind for plan in plans] == ["GatePolicy"]
        desk.close()
    assert [found for _, found in agents] == [name, name]
    assert agents[0][0] != agents[1][0]


def test_why_explains_a_transaction_as_its_entry(old, select_old):
    ((transaction, label),) = select_old(
        "SELECT ?activity ?it { ?it a gate:CallLabel ; prov:wasGeneratedBy ?activity }"
    )
    assert old.why(transaction).id == label


def test_plain_prov_is_labelled_in_words(ledger):
    ledger.run(purpose(), readings(9.4), entity="fridge")
    select = exported_graph(ledger, part="prov", cone=records(ledger, "Signal")[0].iri)
    labelled = select("SELECT ?it ?label { ?it rdfs:label ?label }")
    labels = {label.partition(",")[0] for _, label in labelled}
    assert {"Evidence: value 9.4", "Admit", "Purpose: test@1", "Agent: Rightful", "Transaction: observe"} <= labels
    assert not [label for _, label in labelled if re.search("[0-9a-f]{10}/", label)]
    nodes = select("SELECT DISTINCT ?it { ?it a ?kind FILTER (?kind != prov:Association) }")
    assert sorted(node for node, _ in labelled) == sorted(node for (node,) in nodes)
