"""Criteria, witnesses, candidates and return paths."""

from dataclasses import astuple
from itertools import count

import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st
from support.remembering import actor, ask, revise, says

from rightful.core.errors import BadInput
from rightful.core.resources import QUERIES


@pytest.fixture
def memory(ledger):
    """An effect e1, its observation o2, and on that a candidate k1 to revise c1."""
    memory = actor(ledger)
    assert memory.criterion("revision", "One run can mislead", requires=["reproduced"], by="lead").ok
    memory.event("effect", "Edited a document", id="e1")
    memory.observe("The old title came back", id="o2", of="e1")
    memory.observe("It came back again", id="o3")
    assert propose(memory, "k1").ok
    return memory


def propose(memory, id, revises="c1"):
    return memory.propose(
        revises, "Stale", criterion="revision", reason="Seen", status="refuted", grounds=["o3"], id=id
    )


def tried(memory, candidate="k1", criterion="revision", **checks):
    witness = memory.witness("A test", candidate=candidate, checks=checks or {"reproduced": ("passed", "o2")})
    return memory.assess(witness.id, criterion).id


def judged(memory, criterion, version=None, **about):
    return memory.assessment(memory.assess(memory.witness("An audit", **about).id, criterion, version=version).id)


def test_a_candidate_changes_nothing_until_it_is_accepted(ledger, memory):
    verdict = tried(memory)
    assert memory.belief("cache", "static").id == "c1"
    assert memory.accept("k1", verdict, id="c2").status == "recorded"
    assert (memory.belief("cache", "static").status, memory.record("c2")["mem:number"]) == ("refuted", 2)
    assert memory.accept("k1", verdict, id="c2").status == "duplicate"
    assert memory.reject("k1", "Too late").status == "conflict"
    assert memory.packet("cache", "static")["revisions"][0]["id"] == "c1"
    memory.retire("o2", "The test ran on the wrong build")
    assert memory.belief("cache", "static").application == "needs-review"


def test_the_ruling_of_an_acceptance_is_explained_without_an_id(ledger, memory):
    memory.accept("k1", tried(memory), id="c2")
    ruling = memory.record("c2").iri.replace("Belief", "Ruling")
    assert ledger.why(ruling).text.startswith("accepted  [")


def test_only_its_own_satisfied_test_admits_a_candidate(memory):
    propose(memory, "k2")
    memory.criterion("easy", "Anything goes", keeps=["purpose"], by="lead")
    assert memory.accept("k1").status == "untested"
    assert memory.accept("k1", tried(memory, "k2")).status == "untested"
    assert memory.accept("k1", tried(memory, criterion="easy")).status == "untested"
    assert memory.accept("k1", tried(memory, reproduced=("failed", "o2"))).status == "not-satisfied"
    assert memory.accept("k1", tried(memory, other=("passed", "o2"))).status == "not-satisfied"
    assert memory.reject("k1", "Not shown").ok
    assert memory.accept("k1", tried(memory)).status == "conflict"
    assert memory.belief("cache", "static").id == "c1"


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda m: revise(m, "c9", "c1", "o1"), "stale"),
        (lambda m: m.criterion("revision", "Anew", previous=1, requires=["reproduced"], by="lead"), "stale"),
        (lambda m: m.witness("Again", candidate="k1", checks={"reproduced": ("failed", "o3")}), "stale"),
        (lambda m: m.retire("o2", "Wrong build"), "stale"),
        (lambda m: m.retire("o3", "Wrong build"), "missing-grounds"),
        (lambda m: m.observe("Something else"), "recorded"),
    ],
    ids=["claim", "criterion", "witness", "check", "ground", "unrelated"],
)
def test_a_change_between_the_test_and_acceptance(memory, change, status):
    verdict = tried(memory)
    assert change(memory).ok
    assert memory.accept("k1", verdict).status == status


def test_a_loss_since_the_test_makes_it_stale(memory):
    memory.criterion("revision", "Keep the method", previous=1, keeps=["commitments"], by="lead")
    verdict = tried(memory)
    memory.orient(1, "Be bold", commitments=["be-brief"], by="lead")
    assert memory.accept("k1", verdict).status == "stale"


def test_steps_that_each_pass_do_not_compose(ledger):
    """One change of commitment is allowed: A to B and B to C pass, and A to C does not."""
    ledger.approvals.enrol("lead", ["steward"])
    memory = ledger.memory("agent")
    memory.init("Research", ["keep-sources", "correct-errors"])
    memory.criterion("Q", "One change at a time", keeps=["commitments"], tolerance=1, by="lead")
    memory.orient(1, "B", commitments=["summarise", "correct-errors"], by="lead")
    assert judged(memory, "Q", at=1).outcome == "satisfied"
    memory.orient(2, "C", commitments=["summarise", "stay-consistent"], by="lead")
    assert [judged(memory, "Q", at=at).outcome for at in (3, 1)] == ["satisfied", "failed"]


@pytest.mark.parametrize("how", ["retire", "retract"])
def test_a_new_criterion_does_not_mend_an_old_result(ledger, how):
    """After the deletion Q0 fails and Q1 needs testing. The earlier pass concerns the earlier state."""
    memory = actor(ledger)
    memory.criterion("Q", "Reproduce everything", keeps=["grounds"], by="lead")
    passed = judged(memory, "Q", at=3)
    memory.retire("o1", "Not ours") if how == "retire" else ledger.retract(memory.record("o1").iri, "Not ours")
    failed = judged(memory, "Q", at=3)
    memory.criterion("Q", "The owner's terms", previous=1, requires=["minimal-record"], by="lead", id="q1")
    assert (passed.outcome, failed.outcome, failed.witness.lost) == ("satisfied", "failed", ["grounds: o1"])
    assert memory.assessments() == [passed, failed]
    assert [judged(memory, "Q", version, at=3).outcome for version in (2, 1)] == ["unknown", "failed"]
    told = str(ledger.why(failed.record))
    assert "failed; lost grounds: o1" in told and "Q, version 1, approved by lead" in told
    assert memory.record("q1")["mem:afterFailure"] == failed.record
    assert judged(memory, "Q", 1).witness.lost == []


def test_a_criterion_needs_another_steward_the_current_version_and_some_content(ledger, memory):
    ledger.approvals.enrol("reviewer", ["steward"])
    ledger.approvals.enrol("clerk", ["operator"])
    for by, fields in [("reviewer", {}), ("clerk", {}), ("lead", {"keeps": []}), ("lead", {"tolerance": -1})]:
        with pytest.raises(BadInput):
            memory.criterion("revision", "Easier", by=by, **{"previous": 1, "keeps": ["purpose"], **fields})
    assert memory.criterion("revision", "Easier", keeps=["purpose"], by="lead").status == "stale"
    assert memory.assess(memory.witness("An audit").id, "revision", version=2).status == "missing-grounds"


def test_the_reference_may_be_a_sibling_or_another_actor(ledger):
    memory = actor(ledger)
    memory.criterion("history", "Carry it over", keeps=["claims", "grounds"], by="lead")
    load, report = memory.fork("load"), memory.fork("report")
    load.observe("2 ms", id="o2")
    load.claim("latency", "small", "It is fast", id="c2", status="supported", grounds=["o2"])
    revise(report, "c3", "c1", "o1")
    assert judged(report, "history", reference="reviewer/load").witness.lost == ["claims: c2", "grounds: o2"]
    assert judged(report, "history", reference="reviewer/load", at=1).outcome == "satisfied"
    actor(ledger, "twin")
    assert judged(memory, "history", reference="twin").witness.lost == ["grounds: o1"]
    for at in (0, 4):
        with pytest.raises(BadInput, match="versions 1 to 3"):
            report.witness("An audit", reference="reviewer/load", at=at)


def test_a_check_cites_what_was_seen_or_told_and_still_stands(memory):
    witness = memory.witness("A test", checks={"reproduced": ("failed", "o2")}).id
    memory.retire("o2", "Wrong build")
    assert memory.assessment(memory.assess(witness, "revision").id).outcome == "unknown"
    for ground in ("o2", "c1", "nothing"):
        assert memory.witness("A test", checks={"reproduced": ("passed", ground)}).status == "missing-grounds"


def test_the_return_path_names_each_missing_link_in_turn(ledger, memory):
    def missing(branch=memory):
        return [path.missing for path in branch.return_paths()]

    memory.event("effect", "Restarted it", id="e2")
    tried(memory, reproduced=("passed", "o3"), unasked=("passed", "o2"))
    assert missing() == ["assessment", "observation"]
    verdict = tried(memory)
    assert missing() == ["revision", "observation"]
    memory.accept("k1", verdict, id="c2")
    assert ask(memory, says(cites=["o2"])).ok
    assert missing() == ["decision", "observation"]
    fork = memory.fork("later")
    assert ask(fork, says(cites=["c2"]), id="d1").ok
    assert missing() == ["decision", "observation"]
    expected = [("e1", "o2", verdict, "c2", "d1", "nothing"), ("e2", None, None, None, None, "observation")]
    assert [astuple(path) for path in fork.return_paths()] == expected
    assert [tuple(row.values())[1:7] for row in ledger.query("return-path")] == expected
    rows = rdflib.Graph().parse(data=ledger.export()).query((QUERIES / "library" / "return-path.rq").read_text())
    assert [tuple(term and str(term) for term in row[1:7]) for row in rows] == expected


def test_a_revision_that_only_follows_an_assessment_is_no_link(memory):
    tried(memory)
    revise(memory, "c2", "c1", "o2")
    assert ask(memory, says(cites=["c2"])).ok
    assert [path.missing for path in memory.return_paths()] == ["revision"]


def test_outcomes_follow_the_rule_and_never_change(ledger):
    ledger.approvals.enrol("lead", ["steward"])
    names, some = count(), st.sets(st.sampled_from("abc"))
    checks = st.dictionaries(st.sampled_from("abc"), st.sampled_from(["passed", "failed"]))

    @settings(max_examples=25)
    @given(st.lists(st.tuples(some, some, checks, st.integers(0, 2), st.integers(0, 9)), min_size=1, max_size=4))
    def run(steps):
        memory = ledger.memory(f"agent-{next(names)}")
        memory.init("Research", list("abc"))
        memory.observe("A run", id="o")
        states, made = {2: set("abc")}, []
        for n, (held, required, results, tolerance, pick) in enumerate(steps):
            memory.orient(n + 1, "A change", commitments=sorted(held), by="lead")
            states[3 + 4 * n] = held
            memory.criterion(
                "Q", "Why", previous=n, keeps="commitments", requires=required, tolerance=tolerance, by="lead"
            )
            at = sorted(states)[pick % len(states)]
            made.append(judged(memory, "Q", at=at, checks={name: (each, "o") for name, each in results.items()}))
            seen = {results.get(name) for name in required}
            failed = "failed" in seen or len(states[at] - held) > tolerance
            assert made[-1].outcome == ("failed" if failed else "unknown" if None in seen else "satisfied")
            assert memory.assessments() == made

    run()
