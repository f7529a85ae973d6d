"""A real graph conforms, and for every shape a small change to that graph makes it fire."""

import random
import re
from collections import defaultdict
from functools import cache

import pyoxigraph as ox
import pytest
from support import archive, counter, stored_turtle, talks
from support.damage import (
    DERIVED,
    GENERATED,
    MEMBER,
    USED,
    Data,
    admission,
    allowed,
    carried,
    iri,
    kiln,
    listing,
    moment,
    pointing,
    restaged,
    step,
    unpinned,
    unused,
)
from support.workshop import governed, workshop

from rightful import Ledger, RightfulError
from rightful.algebra import load_purpose
from rightful.contracts.artifacts import TYPES, Edge
from rightful.contracts.loading import load_catalogue
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import Record
from rightful.core.vocabulary import PREFIXES, SH, expand
from rightful.graph import turtle
from rightful.graph.shacl import shapes
from rightful.graph.shacl.commit_check import LocalShapes, check_commit
from rightful.graph.shacl.commit_queries import CHECKED_AT_COMMIT, COMMIT_TRIGGER
from rightful.graph.shacl.engines import compile_core
from rightful.graph.shacl.shapes import FIRST, REST, TYPE, Statements, is_iri
from rightful.graph.shacl.validation import validate_graph
from rightful.ledger.accepted_forms import AcceptedForms
from rightful.ledger.command import Command
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import table
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.writer import Writer

SHAPES, BELOW = shapes.our_shapes(), shapes.our_hierarchy()
STRANGER = ox.NamedNode("urn:stranger")


def unstored(declaration):
    """The records of a declaration that is validated when its file is loaded, and is not stored."""
    run = Transaction(View(), Command("check", "check", {}))
    rdf.mint(run, declaration)
    return turtle.document([(run.id, turtle.write(run.id, run.minted))])


@pytest.fixture(scope="module")
def algebra(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiln")
    data = kiln(folder)
    data.read(unstored(load_purpose(folder / "purpose.yaml").entities["kiln-1"]))
    with Ledger(folder / "loads") as ledger:
        for size in (1, 2):
            (folder / "kilns.ttl").write_text(f"<urn:kiln> <urn:size> {size} .")
            ledger.load(folder / "kilns.ttl")
        data.read(stored_turtle(ledger))
    return data


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("workshop"), Data({})
    data.read(governed(folder))
    with workshop(folder)[0] as ledger:
        data.read(unstored(load_catalogue(folder / "catalogue.yaml")))
        data.read(stored_turtle(ledger))
    return data


@pytest.fixture(scope="module")
def continuity(tmp_path_factory):
    return archive.exported(tmp_path_factory.mktemp("archive"))


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return talks.exported(tmp_path_factory.mktemp("talks"))


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return counter.exported(tmp_path_factory.mktemp("counter"))


def valid_graph(request, name):
    """Return a copy of the valid graph that has targets for the shape of this name."""
    module = FIRING[name].value.partition("#")[0].rpartition("/")[2]
    if module == "core":
        module = "gate" if name.startswith("ErasureNotice") else "algebra"
    return Data(request.getfixturevalue(module).nodes)


@pytest.fixture
def data(request, name):
    return valid_graph(request, name)


@pytest.fixture(scope="module")
def core():
    check = compile_core(shapes.core_only(shapes.with_hierarchy(SHAPES, BELOW)))
    return lambda data: {found.shape.partition("#")[2] for found in check(data.text())}


def setting(shape, name):
    return next(iter(SHAPES.values(shape, SH + name)), None)


def members(cell):
    return SHAPES.values(cell, FIRST) + [member for rest in SHAPES.values(cell, REST) for member in members(rest)]


@cache
def statements_by_subject():
    found = defaultdict(list)
    for statement in SHAPES:
        found[statement[0]].append(statement)
    return found


def described(node):
    """The statements about a node, and about all that it leads to."""
    own = statements_by_subject()[node]
    return own + [each for _, name, value in own if name != TYPE for each in described(value)]


@cache
def target(shape):
    owner = next((owner for owner, child in SHAPES.pairs(SH + "property") if child == shape), shape)
    return setting(owner, "targetClass").value


def two_good_values(shape, data):
    if kind := setting(shape, "class"):
        return data.twin(kind.value), data.twin(kind.value)
    if setting(shape, "in"):
        return members(setting(shape, "in"))[:2]
    datatype = setting(shape, "datatype")
    samples = {"string": ("a", "b"), "boolean": (True, False), "integer": (1, 2)}
    name = datatype.value.removeprefix(PREFIXES["xsd"]) if datatype else None
    return (moment(2000), moment(2001)) if name == "dateTime" else map(ox.Literal, samples.get(name, (0.25, 0.5)))


def beyond(shape, bound, step):
    whole = setting(shape, "datatype") == ox.NamedNode(expand("xsd:integer"))
    return [ox.Literal((int if whole else float)(setting(shape, bound).value) + step)]


def other_node_kind(shape, data):
    return [ox.Literal("text") if setting(shape, "nodeKind").value == SH + "IRI" else STRANGER]


BAD_VALUES = {
    "minCount": lambda shape, data: [],
    "maxCount": two_good_values,
    "datatype": lambda shape, data: [ox.Literal("1", datatype=ox.NamedNode(expand("xsd:decimal")))],
    "class": lambda shape, data: [STRANGER],
    "or": lambda shape, data: [STRANGER],
    "minLength": lambda shape, data: [ox.Literal("")],
    "nodeKind": other_node_kind,
    "in": lambda shape, data: [ox.Literal("other")],
    "pattern": lambda shape, data: [ox.Literal("many")],
    "minInclusive": lambda shape, data: beyond(shape, "minInclusive", -1),
    "maxInclusive": lambda shape, data: beyond(shape, "maxInclusive", 1),
}
FIRING = {shape.value.partition("#")[2]: shape for shape, _ in SHAPES.pairs(SH + "message")}
MECHANICAL = [
    (name, constraint)
    for name, shape in FIRING.items()
    for constraint in BAD_VALUES
    if is_iri(setting(shape, "path")) and setting(shape, constraint) is not None
]

# For each relation: a type that has it, and the types at which it may point.
RANGES = [
    ("Relation-requires", "con:Skill", "role skill blueprint capability"),
    ("Relation-instantiates", "con:Blueprint", "role skill blueprint"),
    ("Relation-delegatesTo", "con:Role", "role"),
    ("Relation-governedBy", "con:CapabilityDescription", "policy"),
    ("Relation-constrainedBy", "con:Role", "constraint"),
    ("Relation-evaluatedBy", "con:Blueprint", "success"),
    ("Relation-conflictsWith", "con:Constraint", " ".join(TYPES)),
    ("Relation-derivedFrom", "con:Policy", " ".join(TYPES)),
    *((f"{cls.__name__}-{key}", cls.TYPE, kind) for kind, cls in TYPES.items() for key in ("provides", "supersedes")),
]

REVERSED_ENDS = [("alg:startTime", moment(2001)), ("alg:endTime", moment(2000))]
LOCAL = [
    *archive.LOCAL,
    *talks.LOCAL,
    ("Context-origin", lambda d: d.set("alg:Context", "alg:extends")),
    ("Context-base", lambda d: d.set("alg:Context", "alg:extends", d.twin("alg:Context"))),
    ("Context-extension", lambda d: d.set("alg:Context", "alg:stage", ox.Literal("admission"))),
    ("Event-origin", lambda d: d.set("alg:Event", DERIVED)),
    ("Event-origin", lambda d: d.set("alg:Event", "alg:announces", "alg:Action")),
    ("Record-startTime", lambda d: [d.set("alg:Event", *end) for end in REVERSED_ENDS]),
    ("Claim-stances", lambda d: d.set("alg:Claim", "alg:qualifiedBy", "alg:RawData")),
    ("Claim-backing", lambda d: d.set("alg:Claim", "alg:supportedBy")),
    ("Claim-oneStance", lambda d: d.set("alg:Claim", "alg:contradictedBy", d("alg:Claim", "alg:supportedBy"))),
    ("WindowBlock-earliest", lambda d: d.set("alg:WindowBlock", "alg:earliest", moment(2100))),
    ("WindowBlock-totals", lambda d: d.set("alg:WindowBlock", "alg:sum")),
    ("ProjectContext-result", lambda d: d.set(admission(d), "alg:stage", ox.Literal("full"))),
    ("Operator-result", lambda d: d.set("alg:RawData", GENERATED, d.twin("alg:Admit"))),
    ("Operator-admissionStage", restaged("alg:Evidence", "full")),
    ("Operator-admissionStage", restaged("alg:Claim", "full")),
    ("Operator-fullStage", restaged("alg:Feature", "admission")),
    ("Operator-fullStage", unused("alg:AggregatedMeaning", "alg:Context")),
    ("Operator-fullStage", restaged("alg:Action", "admission")),
    ("Admit-rawData", unused("alg:Evidence", "alg:RawData")),
    ("Admit-event", unused("alg:Evidence", "alg:Event")),
    ("FormClaim-evidence", unused("alg:Claim", "alg:Evidence")),
    ("Interpret-event", unused("alg:NoReading", "alg:Event")),
    ("Interpret-evidence", unused("alg:Meaning", "alg:Evidence")),
    ("Signalize-meaning", unused("alg:Signal", "alg:Meaning")),
    ("Signalize-event", unused("alg:Signal", "alg:Event")),
    ("Signalize-noReading", unused("alg:NoSignal", "alg:NoReading")),
    ("Aggregate-window", unused("alg:AggregatedMeaning", "alg:Window")),
    ("SelectAction-aggregate", unused("alg:Block", "alg:AggregatedMeaning")),
    ("Transport-meaning", lambda d: d.add("alg:Transport", USED, d.twin("alg:Meaning"))),
    ("Action-trueState", lambda d: d.set("alg:Action", "alg:approvalState", ox.Literal("human-approved"))),
    ("Action-trueState", lambda d: d.set("alg:Action", "alg:approval", "core:Approval")),
    ("FeatureType-content", lambda d: [d.set("alg:FeatureType", key) for key in ("alg:valueRule", "alg:featurePart")]),
    ("Arrow-warrant", lambda d: d.set("alg:Arrow", "core:description")),
    ("A3-no-meaning-read", lambda d: d.add("alg:Meaning", DERIVED, "alg:Signal")),
    ("A1-action", lambda d: d.set("alg:Action", GENERATED, d.twin("alg:Aggregate"))),
    ("A2-no-space", lambda d: d.add("alg:Deferral", "a", ox.NamedNode(iri("alg:Action")))),
    ("A2-no-control-ground", lambda d: d.add("alg:Action", DERIVED, "alg:Hold")),
    ("A3-evidence-grounds", lambda d: d.add("alg:Evidence", DERIVED, "alg:Action")),
    ("A3-action-grounds", lambda d: d.add("alg:Action", DERIVED, d.twin("alg:Action"))),
    ("A3-action-grounds", lambda d: d.add("alg:Action", DERIVED, "alg:Rejection")),
    ("A3-feedback", lambda d: d.twin("alg:Action")),
    ("A3-context-holds-no-meaning", lambda d: d.set("alg:Context", "axis:heat", ox.Literal(1.0))),
    ("A3-no-lookahead", lambda d: d.add(admission(d), "alg:activeClaim", "alg:Claim")),
    ("A5-one-result", lambda d: d.twin("alg:Admit")),
    ("A5-one-result", lambda d: d.twin("alg:Hold")),
    ("A5-no-halted-ground", lambda d: d.add("alg:Meaning", DERIVED, "alg:Rejection")),
    ("A5-no-halted-ground", lambda d: d.add("alg:Signal", DERIVED, "alg:NoReading")),
    ("A7-full-context", restaged("alg:Meaning", "admission")),
    ("A8-one-aggregate", lambda d: d.add("alg:Action", DERIVED, d.twin("alg:AggregatedMeaning"))),
    ("A8-no-bypass", lambda d: d.add("alg:Action", DERIVED, "alg:Signal")),
    ("A9-emission-time", lambda d: d.set("alg:Signal", "alg:emittedAt", moment(2100))),
    ("Range-minimum", lambda d: d.set("alg:Range", "alg:minimum", d("alg:Range", "alg:maximum"))),
    ("ActionPolicy-thresholdOrder", lambda d: d.set("alg:ActionPolicy", "alg:fullConfidence", ox.Literal(0.4))),
    ("Role-closed", lambda d: d.set("con:Role", "con:actions", ox.Literal("fix"))),
    ("Skill-closed", lambda d: d.set("con:Skill", "con:cedar", d("con:Policy", "con:cedar"))),
    ("Skill-closed", pointing("con:Skill", "con:delegatesTo", "role:owner")),
    ("Blueprint-closed", lambda d: d.set("con:Blueprint", "con:skills", "con:Skill")),
    ("Constraint-closed", lambda d: d.set("con:Constraint", "con:cedar", d("con:Policy", "con:cedar"))),
    ("Policy-closed", lambda d: d.set("con:Policy", "con:condition", ox.Literal("It is safe"))),
    ("SuccessCriterion-closed", lambda d: d.set("con:SuccessCriterion", "con:outputs", ox.Literal("patch"))),
    ("CapabilityDescription-closed", lambda d: d.set("con:CapabilityDescription", "con:identity", ox.Literal("a"))),
    ("Contract-closed", lambda d: d.set("con:Contract", "con:artifact", "con:Skill")),
    ("CapabilityType-closed", lambda d: d.set("con:CapabilityType", "core:name", ox.Literal("editor@1.0.0"))),
    ("Binding-closed", lambda d: d.set("con:Binding", "con:holder", ox.Literal("agent"))),
    ("Decision-executable", lambda d: d.set(allowed(d), "con:binding")),
    ("Decision-executable", lambda d: d.set(allowed(d), "con:issuance")),
    ("Decision-executable", lambda d: d.set(allowed(d), "con:outcome", ox.Literal("Indeterminate"))),
    ("Decision-executable", lambda d: d.set(allowed(d), "con:state", ox.Literal("Unbound"))),
    ("Contract-pins", lambda d: d.add("con:Contract", "con:pins", "con:Skill")),
    ("Listing-producer", lambda d: d.set(d("con:Listing", "con:artifact"), "con:producer")),
    ("Step-name", lambda d: d.add(step(d, "quarantine"), "core:name", ox.Literal("versioned-proposal"))),
]
STORE_WIDE = [
    *archive.STORE_WIDE,
    *talks.STORE_WIDE,
    *counter.STORE_WIDE,
    ("A4-claim-revision", lambda d: d.set(d("alg:Claim", "alg:revises"), "prov:generatedAtTime", moment(2100))),
    ("A4-claim-revision", lambda d: d.set("alg:Claim", "core:name", ox.Literal("cold"))),
    ("A4-signal-revision", lambda d: d.set("alg:Signal", "alg:revises", "alg:Signal")),
    ("A4-profile-revision", lambda d: d.move("alg:Profile", "prov:specializationOf")),
    ("A6-same-entity", lambda d: d.move("alg:Action", "alg:entity")),
    ("A6-meaning-entity", lambda d: d.move("alg:Signal", "alg:entity")),
    ("A8-live-aggregate", lambda d: d.set("alg:Action", "alg:confidence", ox.Literal(1.0))),
    ("A8-live-aggregate", lambda d: d.set(d("alg:Action", "alg:aggregate"), "alg:validUntil", moment(2000))),
    ("A8-repertoire", lambda d: d.set("alg:Action", "alg:rule", d.twin(d("alg:Action", "alg:rule")))),
    ("A9-event-time", lambda d: d.set("alg:Signal", "alg:emittedAt", moment(2000))),
    ("A9-no-later-signal", lambda d: d.set("alg:AggregatedMeaning", "prov:generatedAtTime", moment(2000))),
    ("A11-same-purpose", lambda d: d.move("alg:Meaning", "alg:purpose")),
    ("A11-arrow", lambda d: d.set(carried(d), "alg:purpose", d("alg:Signal", "alg:purpose"))),
    ("A11-arrow", lambda d: d.set("alg:Arrow", "alg:sourcePurpose", ox.Literal("kiln@2.0.0"))),
    ("Action-approved", lambda d: d.set("core:Approval", "core:verdict", ox.Literal("denied"))),
    ("Action-approved", lambda d: d.move(d("core:Approval", "core:answers"), "alg:entity")),
    ("Approval-once", lambda d: d.twin("core:Approval")),
    ("A11-window", lambda d: d.move(d("alg:AggregatedMeaning", DERIVED, MEMBER), "alg:purpose")),
    ("A11-block", lambda d: d.move(d("alg:WindowBlock", MEMBER), "alg:entity")),
    ("IdentifiedRecord-digest", lambda d: d.set("con:Contract", "con:content", ox.Literal("{}"))),
    ("Listing-oneIdentity", lambda d: d.set("con:Listing", "con:reference", ox.Literal("role:owner@1.0.0"))),
    ("Step-independent", lambda d: d.set(step(d, "verification"), "core:by", ox.Literal("a-model"))),
    ("Step-independent", lambda d: d.set(step(d, "governance-review"), "core:by", ox.Literal("finder"))),
    ("Step-approved", lambda d: d.set(step(d, "governance-review"), "con:passed", ox.Literal(False))),
    ("Step-approved", lambda d: d.set(step(d, "publication"), "con:scope", ox.Literal("globally-reusable"))),
    (
        "Step-noBindingGap",
        lambda d: d.set(d(step(d, "gap-detection"), "con:cites"), "con:kind", ox.Literal("BindingProvider")),
    ),
    ("Contract-closedReceipt", lambda d: d.set("con:Receipt", "con:state", ox.Literal("Search-Incomplete"))),
    ("Contract-oneVersion", lambda d: d.add("con:Contract", "con:pins", listing(d, "skill:edit@0.9.0"))),
    ("Contract-published", lambda d: d.add("con:Contract", "con:pins", listing(d, "skill:polish@1.0.0"))),
    ("Contract-published", lambda d: d.set(step(d, "revoked"), "con:snapshot", d("con:Receipt", "con:snapshot"))),
    ("Contract-noDanglingEdge", unpinned("skill:test@1.0.0")),
    ("Contract-noDanglingEdge", unpinned("skill:edit@1.0.0")),
    ("Enlistment-independent", lambda d: d.set("con:Provider", "con:producer", ox.Literal("gov"))),
    ("Binding-pinned", lambda d: d.set("con:Binding", "con:reference", ox.Literal("skill:edit@1.0.0"))),
    ("Grant-withinParent", lambda d: d.set("con:Grant", "con:validUntil", moment(9000))),
    ("Grant-withinParent", lambda d: d.set("con:Grant", "con:delegations", ox.Literal(1))),
    ("Grant-withinParent", lambda d: d.set("con:Grant", "core:by", ox.Literal("gov"))),
    ("Grant-override", lambda d: d.set(d.having("con:emergency", "Fire"), "core:by", ox.Literal("medic"))),
    ("Grant-override", lambda d: d.set(d.having("con:emergency", "Fire"), "con:delegations", ox.Literal(1))),
    ("Grant-narrows", lambda d: d.add("con:Grant", "con:resources", ox.Literal("part*"))),
    ("Answer-granted", lambda d: d.set(allowed(d), "con:principal", ox.Literal("stranger"))),
    ("Answer-granted", lambda d: d.set("con:Grant", "con:validUntil", moment(2000))),
    ("Issuance-issuer", lambda d: d.set("con:Issuance", "prov:wasAttributedTo", d.having("core:name", "qa"))),
]


MODULES = ["harness", "algebra", "contracts", "continuity", "gate"]


@pytest.mark.parametrize("module", MODULES)
def test_a_real_graph_conforms(request, module):
    report = validate_graph(request.getfixturevalue(module).quads())
    assert (report.violations, report.conforms) == ((), True)


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.takes_turns("module")
def test_a_real_graph_conforms_by_pyshacl(request, module):
    report = validate_graph(request.getfixturevalue(module).quads(), reference=True)
    assert (report.violations, report.conforms) == ((), True)


@pytest.mark.parametrize("branch", ["reviewer/main", "reviewer/deep", "writer/main", "heir/main"])
@pytest.mark.takes_turns("branch")
def test_an_imported_branch_conforms(tmp_path, branch):
    with archive.archive(tmp_path) as ledger:
        ledger.memory(branch).export(tmp_path / "sent")
        assert ledger.memory("copy").import_(tmp_path / "sent", by="lead").ok
        assert validate_graph(ox.parse(ledger.export(), ox.RdfFormat.TURTLE)).violations == ()


def test_a_rejecting_invocation_may_have_used_anything(algebra, core):
    data = Data(algebra.nodes)
    data.set(data("alg:Rejection", GENERATED), USED, "alg:Context", "alg:Action")
    data.set("alg:Rejection", DERIVED, "alg:Action")
    assert core(data) == set()


@cache
def check_of_class(kind):
    """The shapes that target one class, without their queries."""
    owners = [owner for owner, targeted in SHAPES.pairs(SH + "targetClass") if targeted.value == kind]
    statements = Statements(statement for owner in owners for statement in described(owner))
    return compile_core(shapes.core_only(shapes.with_hierarchy(statements, BELOW)))


def fires(data, name, constraint):
    """Say whether a value that breaks one constraint of a shape makes that shape fire."""
    shape = FIRING[name]
    kind, path = target(shape), setting(shape, "path").value
    node = data(kind)
    data.set(node, path, *BAD_VALUES[constraint](shape, data))
    # The shape reads no further than the values of its path.
    near = Data({near: data.nodes[near] for near in (node, *data.values(node, path)) if near in data.nodes})
    return (shape.value, node.value) in {(found.shape, found.focus) for found in check_of_class(kind)(near.text())}


@pytest.mark.parametrize("constraint", BAD_VALUES)
def test_a_bad_value_fires_its_shape(request, constraint):
    """There are thousands of cases, and a test for each would take pytest longer than the cases take."""
    names = [name for name, broken in MECHANICAL if broken == constraint]
    assert names
    assert [name for name in names if not fires(valid_graph(request, name), name, constraint)] == []


@pytest.mark.parametrize(("name", "damage"), LOCAL, ids=[name for name, _ in LOCAL])
def test_a_bad_link_fires_its_shape(data, core, name, damage):
    damage(data)
    assert name in core(data)


@pytest.mark.parametrize(("name", "damage"), STORE_WIDE, ids=[name for name, _ in STORE_WIDE])
def test_a_bad_join_fires_its_shape_alike_in_both_engines(data, name, damage, full_size):
    damage(data)
    alone = Statements(described(FIRING[name]))
    fast = validate_graph(data.quads(), alone).violations
    assert {found.shape for found in fast} == {FIRING[name].value}
    if full_size or random.Random(name).random() < 0.1:
        assert fast == validate_graph(data.quads(), alone, reference=True).violations


def at_commit(name):
    """What the constraint of a shape says about being checked at a commit."""
    return SHAPES.values(setting(FIRING[name], "sparql"), CHECKED_AT_COMMIT)


QUERIED = [name for name, shape in FIRING.items() if setting(shape, "sparql")]
AT_COMMIT = [name for name in QUERIED if at_commit(name) == [ox.Literal(True)]]
ONE_ENTRY = [(name, damage) for name, damage in STORE_WIDE if name in AT_COMMIT]


def test_every_query_says_whether_it_is_checked_at_a_commit():
    assert len(QUERIED) == len(SHAPES.pairs(SH + "sparql")), "a shape has two queries, or no message"
    undecided = [name for name in QUERIED if at_commit(name) not in ([ox.Literal(True)], [ox.Literal(False)])]
    assert not undecided, "Give each core:checkedAtCommit: true, unless it cannot fire without another entry's records."


def as_records(data, names):
    """The nodes of a graph as records. `names` gives a node another IRI."""
    for node, held in data.nodes.items():
        kind, role, *_ = (turtle.prefixed(term.value) for term in held[TYPE])
        properties = {}
        for name, terms in held.items():
            if name != TYPE:
                properties[turtle.prefixed(name)] = tuple(names.get(term) or turtle.value_of(term) for term in terms)
        yield Record.of(names.get(node) or Iri(node.value), kind, properties, role)


def names_in_run(run, data):
    """An IRI in one run for each node of a graph."""
    names = {}
    for number, (node, held) in enumerate(data.nodes.items(), 1):
        names[node] = Iri(f"{SCHEME}{run}/{held[TYPE][0].value.rpartition('#')[2]}{number}")
    return names


def commit_as_one_entry(ledger, data):
    """Submit a command whose handler mints a whole graph."""

    def handler(run):
        run.minted += as_records(data, names_in_run(run.id, data))

    Writer(ledger.session.journal(create=True), {"mint": handler}).submit([Command("mint", "subject", {})])


@pytest.mark.parametrize(("name", "damage"), ONE_ENTRY, ids=[name for name, _ in ONE_ENTRY])
def test_an_entry_that_breaks_a_query_is_refused_and_nothing_is_written(data, name, damage, ledger):
    damage(data)
    with pytest.raises(RightfulError, match="Nothing was written") as refusal:
        commit_as_one_entry(ledger, data)
    assert FIRING[name].value in {found.shape for found in refusal.value.fields["violations"]}
    assert ledger.session.journal().last_position() == 0


@cache
def without_triggers(name):
    statements = (statement for statement in described(FIRING[name]) if statement[1] != COMMIT_TRIGGER)
    return LocalShapes(Statements(statements), BELOW)


TRIGGERED = [case for case in ONE_ENTRY if SHAPES.values(setting(FIRING[case[0]], "sparql"), COMMIT_TRIGGER)]


@pytest.mark.parametrize(("name", "damage"), TRIGGERED, ids=[name for name, _ in TRIGGERED])
def test_a_trigger_matches_the_smallest_entry_that_breaks_its_query(data, name, damage):
    damage(data)
    run = "0" * TRANSACTION_DIGITS

    def entry(nodes):
        kept = Data({node: data.nodes[node] for node in nodes})
        return [(run, turtle.write(run, as_records(kept, names_in_run(run, kept))))]

    nodes = list(data.nodes)
    size = len(nodes)
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(nodes), size)):
            fewer = nodes[:start] + nodes[start + size :]
            if without_triggers(name).check_commit(entry(fewer)):
                nodes = fewer
    assert len(nodes) < 10
    assert FIRING[name].value in {found.shape for found in check_commit(entry(nodes))}


@pytest.mark.parametrize("module", MODULES)
def test_no_query_raises_a_false_alarm_over_records_that_are_only_cited(request, module, ledger):
    data = request.getfixturevalue(module)
    commit_as_one_entry(ledger, data)
    # These look for a record that cites the one in question, which no earlier entry can hold.
    looking_forward = {"A11-same-purpose", "Attempt-once", "Step-approved"}
    queried = {FIRING[name].value for name in AT_COMMIT if name not in looking_forward}
    lines = turtle.write("", as_records(data, {})).splitlines(keepends=True)
    chance = random.Random(0)
    for _ in range(12):
        body = "".join(line for line in lines if chance.random() < 0.6)
        assert not {found.shape for found in check_commit([("0" * TRANSACTION_DIGITS, body)])} & queried


@pytest.mark.parametrize(("name", "kind", "types"), RANGES, ids=[name for name, _, _ in RANGES])
def test_a_relation_points_only_at_the_types_in_its_range(name, kind, types):
    (cls,), relation = (each for each in TYPES.values() if kind == each.TYPE), setting(FIRING[name], "path").value
    (column,) = (each for each in table(cls).values() if expand(each.term) == relation)
    edges = {f"{each}:x": Edge(name=f"{each}:x") for each in TYPES}
    required = {each.attribute: "x" for each in table(cls).values() if each.required}
    run = Transaction(View(), Command("check", "check", {}))
    rdf.mint(run, cls(name="x@1.0.0", **required, **{column.attribute: edges}))
    found = check_commit([(run.id, turtle.write(run.id, run.minted))])
    assert {each.shape for each in found} <= {FIRING[name].value}
    refused = {run.record(Iri(each.value))["core:name"].partition(":")[0] for each in found}
    assert TYPES.keys() - refused == set(types.split())


@pytest.mark.parametrize("cls", TYPES.values())
def test_a_type_is_closed_to_all_but_its_keys(cls):
    keys = {term.value for term in members(setting(FIRING[f"{cls.__name__}-closed"], "ignoredProperties"))}
    common = {TYPE, expand("core:name"), expand("prov:wasGeneratedBy")}
    assert keys == {*common, *(expand(column.term) for column in table(cls).values())}


def test_no_shape_lacks_a_case():
    assert len(FIRING) == len(SHAPES.pairs(SH + "message")), "two shapes have one name"
    assert {name for name, _ in [*MECHANICAL, *LOCAL, *STORE_WIDE]} == FIRING.keys()


def test_every_shape_that_can_fire_has_a_name_and_a_message():
    structure = {TYPE, SH + "targetClass", SH + "property"}
    reachable = {shape for shape, _ in SHAPES.pairs(SH + "targetClass")} | {s for _, s in SHAPES.pairs(SH + "property")}
    assert {shape for shape, name, _ in SHAPES if shape in reachable and name not in structure} == set(FIRING.values())
    assert all(is_iri(shape) and shape.value.startswith("https://w3id.org/rightful/shapes/") for shape in reachable)


def test_every_axiom_has_a_shape_whose_message_names_it():
    axioms = {name: match[1] for name in FIRING if (match := re.match(r"(A\d+)-", name))}
    assert set(axioms.values()) == {f"A{number}" for number in range(1, 12)}
    assert all(setting(FIRING[name], "message").value.startswith(f"{axiom}: ") for name, axiom in axioms.items())


# The cache of forms


def as_one_entry(data, nodes):
    """Write some nodes of a graph as an entry. The others that they name become records that it cites."""
    run = "0" * TRANSACTION_DIGITS
    kept = Data({node: data.nodes[node] for node in nodes if node in data.nodes})
    return run, turtle.write(run, as_records(kept, names_in_run(run, kept)))


def entries_around(whole, damaged):
    """Yield an entry before and after some damage: that of the changed records, and the same with what they cite."""
    changed = [node for node, held in damaged.nodes.items() if whole.nodes.get(node) is not held]
    cited = [term for node in changed for terms in whole.nodes.get(node, {}).values() for term in terms]
    for seeds in (changed, changed + cited):
        runs = {Iri(node.value).transaction for node in seeds if node in damaged.nodes}
        # New nodes come last, so that the others keep their names.
        nodes = [node for node in whole.nodes if Iri(node.value).transaction in runs]
        nodes += [node for node in changed if node not in whole.nodes]
        yield as_one_entry(whole, nodes), as_one_entry(damaged, nodes)


def test_a_warm_cache_of_forms_gives_the_findings_of_the_engine_on_each_damage(request, full_size):
    def spoil(name, constraint):
        shape = FIRING[name]
        return lambda d: d.set(target(shape), setting(shape, "path").value, *BAD_VALUES[constraint](shape, d))

    cases = [*LOCAL, *STORE_WIDE, *[(name, spoil(name, constraint)) for name, constraint in MECHANICAL]]
    cache = AcceptedForms(None)
    compared = 0
    for name, damage in cases if full_size else random.Random(0).sample(cases, 80):
        whole = valid_graph(request, name)
        damaged = Data(whole.nodes)
        damage(damaged)
        for before, after in entries_around(whole, damaged):
            if cache.form_of(*before) and cache.form_of(*after) and not cache.check([before]):
                assert cache.check([after]) == check_commit([after]), name
                compared += 1
    assert compared > 40
