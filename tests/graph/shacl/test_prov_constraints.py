"""The PROV shapes, on cases of our own, the W3C's, and ProvToolbox's."""

import random
import re
from pathlib import Path

import pyoxigraph as ox
import pytest
from prov.model import ProvDocument
from prov.serializers.provn_parser import ProvNSyntaxError

from rightful.core import resources
from rightful.core.vocabulary import SH
from rightful.graph import files as rdf_files
from rightful.graph.shacl.constraints import plan
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import validate_graph

SHAPES = Statements.of(rdf_files.read(resources.SHAPES / "prov" / "constraints.ttl"))
MANUAL = (Path(__file__).parents[3] / "docs" / "graph" / "prov.md").read_text("utf-8")
TIMES = {
    "T1": "2026-03-02T10:00:00Z",
    "T1b": "2026-03-02T11:00:00+01:00",
    "T2": "2026-03-02T09:30:00-01:00",
    "Local": "2026-03-05T10:00:00",
    "Local2": "2026-03-05T11:00:00",
    "Bad": "yesterday",
}
BROKEN = [
    ("C22-start", ":a p:startedAtTime T1, T2"),
    ("C22-end", ":a p:endedAtTime Local, Local2"),
    ("C23-subject", ":a p:qualifiedUsage :u . :b p:qualifiedUsage :u"),
    ("C23-subject", ":e p:qualifiedRevision [ p:hadActivity :a ; p:hadGeneration :g ] . :f p:qualifiedGeneration :g"),
    ("C23-entity", ":d p:entity :e ; p:hadActivity :a ; p:hadUsage :u . :u p:entity :f"),
    *(
        (
            f"C23-{name}",
            f":r p:{name} :x, :y ; p:hadActivity :x" if name[:4] in ("hadG", "hadU") else f":r p:{name} :x, :y",
        )
        for name in ("entity", "activity", "agent", "influencer", "hadActivity", "hadPlan", "hadGeneration", "hadUsage")
    ),
    ("C23-atTime", ":g p:atTime T1, T2"),
    ("C24-once", ":e p:qualifiedGeneration :g, :h . :g p:activity :a . :h p:activity :a"),
    ("C24-time", ":e p:qualifiedGeneration [ p:activity :a ; p:atTime T1 ], [ p:activity :a ; p:atTime T2 ]"),
    ("C25-once", ":e p:qualifiedInvalidation :g, :h . :g p:activity :a . :h p:activity :a"),
    ("C25-time", ":e p:qualifiedInvalidation [ p:activity :a ; p:atTime T1 ], [ p:activity :a ; p:atTime T2 ]"),
    ("C26-once", ":a p:qualifiedStart :s, :t . :s p:hadActivity :b . :t p:hadActivity :b"),
    ("C27-once", ":a p:qualifiedEnd [ p:hadActivity :b ; p:entity :e ], [ p:hadActivity :b ; p:entity :f ]"),
    ("C28-time", ":a p:startedAtTime T1 ; p:qualifiedStart [ p:atTime T2 ]"),
    ("C28-time", ":a p:startedAtTime T2 ; p:qualifiedStart [ p:atTime T1 ]"),
    ("C29-time", ":a p:qualifiedEnd [ p:atTime T1 ], [ p:atTime T2 ]"),
    ("C30-clock", ":a p:startedAtTime T2 ; p:endedAtTime T1"),
    ("C33-clock", ":a p:endedAtTime T1 ; p:qualifiedUsage [ p:atTime T2 ]"),
    ("C34-clock", ":a p:startedAtTime T2 ; p:generated :e . :e p:generatedAtTime T1"),
    ("C36-clock", ":e p:generatedAtTime T2 ; p:qualifiedInvalidation [ p:atTime T1 ]"),
    ("C37-clock", ":e p:generatedAtTime T2 . :a p:qualifiedUsage [ p:entity :e ; p:atTime T1 ]"),
    ("C38-clock", ":e p:invalidatedAtTime T1 . :a p:qualifiedUsage [ p:entity :e ; p:atTime T2 ]"),
    ("C42-cycle", ":e p:wasDerivedFrom :e"),
    ("C42-cycle", ":e p:wasRevisionOf :f . :f p:qualifiedQuotation [ p:entity :g ] . :g p:specializationOf :e"),
    ("C42-cycle", ":e p:wasDerivedFrom :f . :f p:wasGeneratedBy :a . :a p:wasStartedBy :g . :g p:wasAttributedTo :e"),
    ("C51-activity", ":d p:hadUsage :u"),
    ("C52-cycle", ":e p:specializationOf :e"),
    ("C52-cycle", ":e p:specializationOf :f . :f p:specializationOf :g . :g p:specializationOf :e"),
    ("C53-kind", ":r a p:Usage . :e p:qualifiedGeneration :r"),
    ("C54-relation", ":r a p:Person . :e p:qualifiedRevision :r"),
    ("C55-disjoint", ":x a p:Plan, p:Activity"),
    ("C55-disjoint", ":a p:used :x . :e p:wasGeneratedBy :x"),
    ("C56-member", ":c a p:EmptyCollection ; p:hadMember :e"),
    ("C56-member", ":c a p:EmptyCollection . :d p:specializationOf :c ; p:hadMember :e"),
]
NEAR_MISSES = [
    ":a p:startedAtTime T1, T1b ; p:qualifiedStart [ p:atTime T1b ] ; p:endedAtTime T1",
    ":a p:startedAtTime T1, Local, Bad, '2020-01-01'^^xsd:date, '2021-01-01'^^xsd:date",
    ":r p:entity :e, []",
    ":e p:qualifiedGeneration :g, [ p:activity :a ; p:atTime T1 ] . :g p:activity :a ; p:atTime T1b",
    ":e p:qualifiedGeneration :g, :h . :g p:activity :a . :h p:activity :b",
    ":a p:qualifiedStart [ p:hadActivity :b ; p:entity :e ], [ p:hadActivity :b ]",
    ":a p:qualifiedUsage :u, :v . :u p:entity :e ; p:atTime T1 . :v p:entity :e ; p:atTime T2",
    ":e p:wasDerivedFrom :f, :g ; p:specializationOf :f . :f p:wasDerivedFrom :g",
    ":a p:wasInformedBy :b . :b p:wasInformedBy :a",
    ":e p:alternateOf :e ; p:wasAttributedTo :e",
    ":x a p:Agent, p:Activity . :y a p:Agent, p:Entity",
    ":e p:qualifiedGeneration :g ; p:qualifiedInfluence :g",
]


def graph(cases):
    """The cases as one graph, in which the names of each start with its number."""
    head = "PREFIX p: <http://www.w3.org/ns/prov#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>"
    text = head + "".join(f"\nPREFIX : <urn:case:{n}:>\n{case} ." for n, case in enumerate(cases))
    text = re.sub(rf"\b({'|'.join(TIMES)})\b", lambda name: f"'{TIMES[name[0]]}'^^xsd:dateTime", text)
    return list(ox.parse(text, ox.RdfFormat.TURTLE))


def names(report):
    return {found.shape.partition("#")[2] for found in report.violations}


@pytest.mark.parametrize(("shape", "case"), BROKEN)
def test_a_case_breaks_exactly_its_shape(shape, case):
    report = validate_graph(graph([case]), SHAPES)
    assert names(report) == {shape}
    assert report.conforms == shape.endswith("-clock")


def test_every_shape_has_a_case_and_a_row_in_the_manual():
    messages = {shape.value.partition("#")[2]: text.value for shape, text in SHAPES.pairs(SH + "message")}
    assert set(messages) == {shape for shape, _ in BROKEN}
    for name, message in messages.items():
        number, title = re.match(r"Constraint (\d+) \((\S+)\): ", message).groups()
        assert name.startswith(f"C{number}-")
        assert f"{number} {title}" in MANUAL


def test_near_misses_are_not_reported():
    report = validate_graph(graph(NEAR_MISSES), SHAPES)
    assert report.conforms
    assert report.violations == ()


def test_pyshacl_finds_the_same(full_size):
    cases = [case for _, case in BROKEN] + NEAR_MISSES
    quads = graph(cases if full_size else random.Random(1).sample(cases, 15))
    fast, slow = (validate_graph(quads, SHAPES, reference=reference) for reference in (False, True))

    def unlabelled(report):
        """Each engine gives blank nodes labels of its own."""
        return report.targets, sorted(re.sub(r"_:\w+", "_", repr(found)) for found in report.violations)

    assert plan(NamedShapes(SHAPES), exact_literals=True)
    assert unlabelled(fast) == unlabelled(slow)


@pytest.mark.parametrize("demo", ["airline", "cache-review", "protected-endpoint"])
def test_our_own_store_and_its_plain_export_conform(ledger, tmp_path, demo):
    ledger.demo(demo)
    ledger.export(tmp_path / "plain.nt", part="prov")
    for report in (ledger.validate(prov=True), ledger.validate(tmp_path / "plain.nt", prov=True)):
        assert report.conforms
        assert report.violations == ()


def test_they_run_beside_other_shapes(ledger, tmp_path):
    data, own = tmp_path / "data.nt", tmp_path / "own.ttl"
    ox.serialize(graph([":e p:wasDerivedFrom :e"]), data, ox.RdfFormat.N_TRIPLES)
    own.write_text(f"<urn:my#Shape> <{SH}targetNode> <urn:case:0:e> ; <{SH}class> <urn:my#Class> .")
    assert names(ledger.validate(data, prov=True)) == {"C42-cycle"}
    assert names(ledger.validate(data, shapes=own, prov=True)) == {"C42-cycle", "Shape"}


def missed_among(verdicts):
    """Check that no valid case is reported, and give the invalid ones that pass."""
    assert [name for name, (valid, report) in verdicts.items() if valid and report.violations] == []
    invalid = {name: report for name, (valid, report) in verdicts.items() if not valid}
    return {name for name, report in invalid.items() if all(v.severity != "Violation" for v in report.violations)}


def tally(title, verdicts):
    """Check a row of the manual's table against whether each case is valid, and its report. Gives the missed."""
    missed = missed_among(verdicts)
    invalid = [name for name, (valid, _) in verdicts.items() if not valid]
    counts = len(verdicts) - len(invalid), 0, len(invalid), len(invalid) - len(missed), len(missed)
    assert f"| {title} | {' | '.join(map(str, counts))} |" in MANUAL, sorted(missed)
    return missed


@pytest.mark.usefixtures("full_size")
def test_the_w3c_cases_and_the_example_documents(shared):
    for folder, title in (("w3c-turtle", "W3C, in Turtle"), ("documents", "Example documents")):
        files = sorted((shared / "prov" / folder).glob("*.ttl"))
        verdicts = {f.stem: ("FAIL" not in f.stem, validate_graph(ox.parse(path=f), SHAPES)) for f in files}
        assert not tally(title, verdicts)
        assert all(report.targets for _, report in verdicts.values())


@pytest.mark.filterwarnings("ignore:Dataset:DeprecationWarning", "ignore:PROV-N statement skipped")
def test_the_cases_in_prov_n(shared, full_size):
    verdicts, unreadable = {}, set()
    files = sorted((shared / "prov" / "constraints-provn").rglob("*.provn"))
    if not full_size:
        files = random.Random(1).sample(files, 12)
    for file in files:
        try:
            text = ProvDocument.deserialize(file, format="provn").serialize(format="rdf", rdf_format="trig")
        except ProvNSyntaxError:
            unreadable.add(file.stem)
            continue
        valid = "fail" not in file.stem and file.stem not in ("derivation2", "specialization4")
        verdicts[file.stem] = valid, validate_graph(ox.parse(text, ox.RdfFormat.TRIG), SHAPES)
    listed = set(re.findall(r"`([\w-]+-(?:fail|success)\d)`", MANUAL))
    if full_size:
        tally("ProvToolbox, from PROV-N", verdicts)
    else:
        listed &= {file.stem for file in files}
    assert missed_among(verdicts) | unreadable == listed


def test_each_bundle_is_valid_or_not_by_itself(ledger, tmp_path):
    entity, activity = (f"<a:x> a <http://www.w3.org/ns/prov#{kind}> ." for kind in ("Entity", "Activity"))
    for second, valid in (("<a:two>", True), ("<a:one>", False)):
        (tmp_path / "both.trig").write_text(f"<a:one> {{ {entity} }} {second} {{ {activity} }}")
        assert ledger.validate(tmp_path / "both.trig", prov=True).conforms == valid
