import json
import random
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from support import purpose, readings, records
from support.remembering import actor, revise

from rightful import BadInput


@pytest.fixture
def memory(ledger):
    return actor(ledger)


def state(memory, topic="cache"):
    belief = memory.belief(topic, "static")
    return belief and (belief.id, belief.status, belief.application)


CLAIM = {"op": "event", "type": "claim", "topic": "cache", "scope": "static", "text": "Other", "id": "c2"}


@pytest.mark.parametrize(
    ("operation", "status"),
    [
        ({"op": "observation", "id": "o1", "text": "All lookups matched"}, "duplicate"),
        ({"op": "observation", "id": "o1", "text": "None matched"}, "conflict"),
        ({"op": "effect", "id": "o1", "text": "All lookups matched"}, "conflict"),
        (CLAIM | {"revises": "c1", "grounds": ["o9"]}, "missing-grounds"),
        (CLAIM | {"revises": "c1", "status": "refuted"}, "missing-grounds"),
        (CLAIM, "stale"),
        (CLAIM | {"revises": "c1", "scope": "production"}, "other-scope"),
        ({"op": "init", "purpose": "Another"}, "conflict"),
        ({"op": "retire", "ground": "o9", "reason": "Wrong"}, "missing-grounds"),
    ],
)
def test_the_transition_contract_on_a_branch_and_on_what_a_fork_inherits(ledger, memory, operation, status):
    branches, before = [memory, memory.fork("side")][: 1 if operation["op"] == "init" else 2], ledger.verify().entries
    assert {branch.apply([operation]).status for branch in branches} == {status}
    assert ledger.verify().entries == before


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        ({"op": "observe", "text": "x"}, "Did you mean 'observation'"),
        ({"op": "observation", "text": "x", "sorce": "y"}, "Did you mean 'source'"),
        ({"op": "observation", "text": "x", "time": "2026-03-02 14:00"}, "zone"),
        ({"op": "observation", "text": "\ud83d"}, "whole characters"),
        (CLAIM | {"status": "true"}, "not one of"),
        ({"op": "observation", "text": "x", "branch": "nobody"}, "no branch"),
        ({"op": "fork", "from": "reviewer", "branch": "other/main"}, "testimony"),
    ],
)
def test_a_malformed_operation_is_bad_input(memory, operation, words):
    with pytest.raises(BadInput, match=words):
        memory.apply([operation])


def test_a_batch_is_all_or_nothing_and_can_be_retried_after_later_changes(ledger, memory):
    batch = [{"op": "observation", "id": "o2", "text": "One was old"}, CLAIM | {"revises": "c1", "grounds": ["o2"]}]
    assert memory.apply([*batch, CLAIM | {"id": "c3", "revises": "c1"}]).status == "stale"
    assert (state(memory)[0], len(records(ledger, "Observation"))) == ("c1", 1)
    assert memory.apply(batch).status == "recorded" and revise(memory, "c3", "c2", "o2").ok
    assert (memory.apply(batch).status, state(memory)[0], len(records(ledger, "Revision"))) == ("duplicate", "c3", 2)


def test_two_processes_revising_one_claim_give_one_success_and_one_stale_result(ledger, memory):
    command = [sys.executable, "-m", "rightful", "memory", "claim", "reviewer", "cache", "static", "--revises", "c1"]
    rivals = [
        subprocess.Popen([*command, text, "--json", "--store", ledger.folder], stdout=subprocess.PIPE) for text in "ab"
    ]
    results = sorted((json.loads(each.communicate()[0])["status"], each.returncode) for each in rivals)
    assert results == [("recorded", 0), ("stale", 1)]


def test_event_time_and_recording_time_differ_and_a_late_report_changes_no_claim(memory):
    record = memory.record(memory.observe("It was stale last year", time="2025-01-01T00:00+01:00").id)
    assert record["mem:happenedAt"] == datetime(2024, 12, 31, 23, tzinfo=UTC) < record["prov:generatedAtTime"]
    assert state(memory) == ("c1", "supported", "in-use")


def test_forks_agree_with_a_model_that_copies(ledger, memory):
    chance, model = random.Random(5), {"reviewer/main": [None, {}, {}, {"cache": "c1"}]}
    for n in range(250):
        name = chance.choice(sorted(model))
        branch, history = ledger.memory(name), model[name]
        if chance.random() < 0.08:
            at = chance.randint(1, len(history) - 1)
            model[branch.fork(f"b{n}", at).name] = [None, history[at]]
        else:
            topic = chance.choice(["cache", "cache", "load", f"t{n}"])
            assert revise(branch, f"c{n + 2}", history[-1].get(topic), status="hypothesis", topic=topic).ok
            history.append(history[-1] | {topic: f"c{n + 2}"})
    for name, history in model.items():
        branch = ledger.memory(name)
        assert {each.topic: each.id for each in branch.beliefs()} == history[-1]
        assert [(state(branch, topic) or [None])[0] for topic in ("cache", "load")] == [
            history[-1].get(t) for t in ("cache", "load")
        ]
    assert len(model) > 10 and ledger.replay().ok and ledger.verify().ok


def test_a_fork_writes_one_record(ledger, memory):
    before = len(records(ledger))
    memory.fork("side")
    assert len(records(ledger)) == before + 1


def test_orientation_changes_on_a_stewards_signature_and_on_one_branch(ledger, memory):
    side = memory.fork("side")
    ledger.approvals.enrol("reviewer", ["steward"])
    for by, words in [("stranger", "does not hold"), ("reviewer", "itself")]:
        with pytest.raises(BadInput, match=words):
            memory.orient(1, "Phones", by=by, uncertainty="Say it first")
    assert memory.orient(1, "Phones", by="lead", uncertainty="Say it first").ok
    assert memory.orient(1, "Again", by="lead").status == "stale"
    new, old = (each.packet("cache", "static")["orientation"] for each in (memory, side))
    assert (old["version"], new) == (1, old | {"version": 2, "voice": old["voice"] | {"uncertainty": "Say it first"}})


def test_retiring_binds_its_branch_and_later_forks_and_retracting_binds_all(ledger, memory):
    earlier = memory.fork("earlier")
    memory.retire("o1", "Wrong build")
    later = memory.fork("later")
    assert [state(each)[1:] for each in (memory, later, earlier)] == [
        *[("supported", "needs-review")] * 2,
        ("supported", "in-use"),
    ]
    impact = ledger.retract(memory.record("o1").iri, "Forged")
    assert (state(earlier)[2], [each.name for each in impact.beliefs]) == ("needs-review", ["c1"])
    assert "NEEDS REVIEW" in str(ledger.why(memory.record("c1").iri))


def test_only_current_grounds_matter_and_new_ones_clear_a_review(memory):
    for id in ("o2", "o3"):
        memory.observe(id, id=id)
    revise(memory, "c2", "c1", "o2")
    revise(memory, "rule", None, "c2", topic="rule", status="supported")
    memory.retire("o1", "Wrong build")
    assert (state(memory)[2], state(memory, "rule")[2]) == ("in-use", "in-use")
    memory.retire("o2", "Wrong build")
    assert (state(memory)[2], state(memory, "rule")[2]) == ("needs-review", "needs-review")
    assert revise(memory, "c3", "c2", "o2").status == "missing-grounds"
    revise(memory, "c3", "c2", "o3")
    assert (state(memory), state(memory, "rule")[2]) == (("c3", "refuted", "in-use"), "needs-review")


def test_a_claim_on_a_claim_that_was_since_refuted_needs_review(memory):
    revise(memory, "rule", None, "c1", topic="rule", status="supported")
    revise(memory, "c2", "c1", "c1", "o1")
    assert (state(memory)[2], memory.belief("rule", "static").doubts) == ("in-use", ["c1 revised to refuted by c2"])


def test_a_belief_may_cite_the_algebras_evidence(ledger, memory):
    ledger.run(purpose(), readings(5), entity="e")
    revise(memory, "c2", "c1", records(ledger, "Evidence")[0].iri.short)
    assert '"value":5.0' in memory.packet("cache", "static")["grounds"][0]["text"]
    impact = ledger.retract(records(ledger, "RawData")[0].iri, "Loose probe")
    assert (len(impact.signals), [each.name for each in impact.beliefs], state(memory)[2]) == (
        1,
        ["c2"],
        "needs-review",
    )
    assert ledger.replay().ok and ledger.validate().conforms


def test_testimony_stays_testimony_and_falls_with_a_retraction_but_not_with_the_tellers_retirement(ledger, memory):
    other = ledger.memory("writer")
    other.init("Explain results")
    assert revise(other, "w1", None, "o1").status == "missing-grounds"
    other.event("testimony", id="t1", from_="reviewer", record="c1")
    revise(other, "w1", None, "t1")
    (ground,) = other.packet("cache", "static")["grounds"]
    assert (ground["type"], ground["told_by"], len(records(ledger, "Observation"))) == ("testimony", "reviewer/main", 1)
    memory.retire("o1", "Wrong build")
    assert (state(other)[2], other.event("testimony", from_="reviewer", record="c1").status) == (
        "in-use",
        "missing-grounds",
    )
    ledger.retract(memory.record("o1").iri, "Forged")
    assert other.belief("cache", "static").doubts == ["t1 withdrawn: Forged"]


def test_a_merge_lists_its_conflicts_and_records_each_choice(ledger, memory):
    side = memory.fork("side")
    side.observe("Slow under load", id="o2")
    for branch, id, topic in [(side, "s1", "cache"), (side, "s2", "load"), (memory, "m1", "cache")]:
        revise(branch, id, "c1" if topic == "cache" else None, "o1", topic=topic)
    conflict, clean = memory.compare(side.name)
    assert (conflict.topic, conflict.conflict, clean.topic, clean.conflict) == ("cache", True, "load", False)
    assert memory.merge(side.name, "Joined", by="lead").status == "conflict"
    revise(memory, "m2", "m1", "o1")
    assert memory.merge(side.name, "Joined", [(conflict, "theirs")], by="lead").status == "stale"
    assert memory.merge(side.name, "Joined", [(memory.compare(side.name)[0], "ours")], by="lead").ids == ["side:s2"]
    choices = [(c["mem:topic"], c["mem:took"], c["core:by"]) for c in records(ledger, "Choice")]
    assert choices == [("cache", "ours", "lead"), ("load", "theirs", "lead")]
    assert [each["type"] for each in memory.packet("load", "static")["grounds"]] == ["testimony"]
    assert (memory.compare(side.name), [each.topic for each in side.compare(memory.name)]) == ([], ["cache"])
    revise(side, "s3", "s2", "o2", topic="load")
    assert [(each.topic, each.conflict) for each in memory.compare(side.name)] == [("load", False)]
    assert ledger.replay().ok and ledger.validate().conforms


def test_a_merge_leaves_a_claim_that_needs_review(memory):
    side = memory.fork("side")
    revise(side, "s1", "c1", "o1")
    side.retire("o1", "Wrong build")
    assert (memory.merge(side.name, "Joined", by="lead").ids, state(memory)[0]) == ([], "c1")


def test_sessions_relationships_and_episodes(ledger, memory):
    memory.event("session", id="s", model="small-1", environment="laptop")
    memory.event(
        "relationship", "Reviews within a day", participants=["reviewer", "writer"], scope="cache", session="s"
    )
    memory.event(
        "episode", "Cache or not?", id="e", choice="No cache", consequence="Slower", limit="Low load", grounds=["o1"]
    )
    revise(memory, "c2", "c1", "e")
    assert [each["type"] for each in memory.packet("cache", "static")["grounds"]] == ["episode", "observation"]
    assert all(str(ledger.why(each.iri)) for each in records(ledger) if each.type.startswith("mem:"))
    assert ledger.validate().conforms
