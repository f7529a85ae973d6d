import json
import random
import zlib
from hashlib import sha256

import pytest
from support import purpose, readings, records
from support.remembering import actor, ask, revise, says

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.memory.results import Dissent


@pytest.fixture
def memory(ledger):
    return actor(ledger)


@pytest.fixture
def receiver(tmp_path):
    with Ledger(tmp_path / "receiver") as opened:
        opened.approvals.enrol("host", ["steward"])
        yield opened


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sent.handoff"


def hand(memory, receiver, file, name="reviewer"):
    sent = memory.export(file)
    result = receiver.memory(name).import_(file, sha256=sent.sha256, by="host")
    assert result.status == "recorded"
    return receiver.memory(result.id)


def sound(ledger):
    return ledger.verify().ok and ledger.replay().ok and ledger.validate().conforms


def application(memory, topic="cache"):
    return memory.belief(topic, "static").application


def rewrite(file, payload):
    file.write_bytes(b"rightful-handoff/1 sha256:" + sha256(payload).hexdigest().encode() + b"\n" + payload)


def edit(file, change):
    content = json.loads(zlib.decompress(file.read_bytes().partition(b"\n")[2]))
    change({item["type"][4:]: item for step in content["steps"] for item in step["records"]}, content)
    rewrite(file, zlib.compress(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()))


def refusal(receiver, file, **options):
    before = receiver.verify().entries
    with pytest.raises(BadInput) as caught:
        receiver.memory("reviewer").import_(file, **{"by": "host"} | options)
    assert receiver.verify().entries == before
    return caught.value.code


def test_a_fork_arrives_with_what_it_inherits_and_gives_the_very_same_packet(memory, receiver, file):
    memory.orient(1, "Read on phones", attention="The conclusion", by="lead")
    ask(memory, says())
    fork = memory.fork("load")
    memory.observe("Only on main", id="later")
    fork.observe("One was old", id="o2")
    revise(fork, "c2", "c1", "o2")
    fork.retire("o2", "Wrong build")
    copy = hand(fork, receiver, file)
    assert copy.packet("cache", "static") == fork.packet("cache", "static")
    assert (application(copy), application(receiver.memory("reviewer"))) == ("needs-review", "in-use")
    assert b"Only on main" not in zlib.decompress(file.read_bytes().partition(b"\n")[2])
    assert copy.observe("One was old", id="o2").status == "duplicate"
    assert revise(copy, "c3", "c2", "o1").ok and sound(receiver)
    assert "NEEDS REVIEW" in str(receiver.why(copy.record("c2").iri))


def test_a_decision_arrives_with_its_dissent(memory, receiver, file):
    decided = ask(memory, says(), dissent=[Dissent("writer", "Keep it", "Load doubles")])
    copy = hand(memory, receiver, file)
    (ours,), (theirs,) = (each.packet("cache", "static")["dissent"] for each in (memory, copy))
    assert theirs == ours | {"id": theirs["id"]} and copy.record(decided.id)["mem:stance"] == "answer"
    assert [each.name for each in receiver.impact(copy.record("o1").iri).decisions] == [decided.id]


def test_a_retraction_made_after_the_fork_still_binds(ledger, memory, receiver, file):
    fork = memory.fork("load")
    ledger.retract(memory.record("o1").iri, "Wrong build")
    copy = hand(fork, receiver, file)
    assert copy.belief("cache", "static").doubts == ["o1 withdrawn: Wrong build"]
    assert revise(copy, "c2", "c1", "o1").status == "missing-grounds"


def test_an_approval_is_the_importing_stewards_even_if_the_senders_name_is_enrolled(memory, receiver, file):
    memory.orient(1, "Read on phones", attention="The conclusion", by="lead")
    receiver.approvals.enrol("lead", ["steward"])
    hand(memory, receiver, file)
    (approved,) = [each for each in records(receiver, "Orientation") if each["mem:number"] == 2]
    (host,) = [each for each in records(receiver, "Approver") if each["core:name"] == "host"]
    assert [approved[term] for term in ("core:by", "prov:wasAttributedTo", "mem:originallyBy")] == [
        "host",
        host.iri,
        "lead",
    ]


def test_only_another_steward_imports(memory, receiver, file):
    memory.export(file)
    receiver.approvals.enrol("guest", ["operator"])
    receiver.approvals.enrol("reviewer", ["steward"])
    assert [refusal(receiver, file, by=name) for name in ("guest", "reviewer")] == ["not-approver", "own-request"]


def test_the_same_file_is_a_duplicate_and_another_is_a_conflict(memory, receiver, file):
    copy = hand(memory, receiver, file)
    assert copy.import_(file, by="host").status == "duplicate"
    memory.observe("More")
    memory.export(file)
    assert copy.import_(file, by="host").status == "conflict"


def test_an_old_file_does_not_revive_what_the_store_has_retracted(ledger, memory, receiver, file):
    copy = hand(memory, receiver, file)
    for store, holder, steward in ((ledger, memory, "lead"), (receiver, copy, "host")):
        store.retract(holder.record("o1").iri, "Wrong build")
        assert store.memory("again").import_(file, by=steward).ok
        assert application(store.memory("again")) == "needs-review" and sound(store)


def test_a_merged_claim_still_falls_with_a_shared_ground_and_the_other_branch_stays_behind(memory, receiver, file):
    memory.observe("Second", id="o2")
    fork = memory.fork("load")
    fork.observe("Private to the fork", id="o3")
    revise(fork, "l1", None, "o1", "o2", "o3", topic="load")
    memory.merge("reviewer/load", "Done", by="lead")
    copy = hand(memory, receiver, file)
    assert b"Private to the fork" not in zlib.decompress(file.read_bytes().partition(b"\n")[2])
    assert copy.packet("load", "static") == memory.packet("load", "static")
    again = hand(copy, receiver, file, "second")
    for each in (copy, again):
        each.retire("o2", "Wrong build")
        assert application(each, "load") == "needs-review"
    assert sound(receiver)


@pytest.mark.parametrize("retracted", [False, True])
def test_evidence_arrives_as_testimony_with_any_retraction_behind_it(ledger, memory, receiver, file, retracted):
    ledger.run(purpose(), readings(5), entity="e")
    revise(memory, "c2", "c1", records(ledger, "Evidence")[0].iri)
    if retracted:
        ledger.retract(records(ledger, "RawData")[0].iri, "Loose probe")
    copy = hand(memory, receiver, file)
    (ours,), (theirs,) = (each.packet("cache", "static")["grounds"] for each in (memory, copy))
    assert [theirs.get(key) for key in ("text", "happened", "doubt")] == [
        ours.get(key) for key in ("text", "happened", "doubt")
    ]
    assert (theirs["type"], application(copy)) == ("testimony", application(memory)) and sound(receiver)


def test_criteria_witnesses_and_candidates_go_on_working(memory, receiver, file):
    memory.fork("other")
    criterion = {"op": "criterion", "name": "same", "reason": "To test", "keeps": ["claims"]}
    claim = {"topic": "cache", "scope": "static", "text": "It is old", "revises": "c1", "reason": "Seen"}
    operations = [
        criterion,
        {"op": "witness", "id": "w0", "reason": "Compared", "from": "reviewer/other"},
        {"op": "assess", "id": "a0", "witness": "w0", "criterion": "same"},
        {"op": "propose", "id": "p1", "criterion": "same", **claim},
        {"op": "witness", "id": "w1", "reason": "Tested", "candidate": "p1"},
        {"op": "assess", "id": "a1", "witness": "w1", "criterion": "same"},
    ]
    assert memory.apply(operations, by="lead").ok
    copy = hand(memory, receiver, file, "heir")
    assert copy.record("a0")["mem:outcome"] == "satisfied"
    assert copy.apply([{"op": "accept", "id": "c2", "candidate": "p1", "assessment": "a1"}]).ok and sound(receiver)


@pytest.mark.parametrize("limit", ["limit", "unpacked_limit"])
def test_a_limit_refuses_and_never_cuts(memory, receiver, file, limit):
    sent = memory.export(file)
    whole = file.read_bytes()
    size = sent.size if limit == "limit" else len(zlib.decompress(whole.partition(b"\n")[2]))
    with pytest.raises(BadInput, match="never cut"):
        memory.export(file, **{limit: size - 1})
    assert file.read_bytes() == whole and memory.export(file, **{limit: size}) == sent
    assert refusal(receiver, file, **{limit: size - 1}) == "handoff-too-large"
    assert receiver.memory("reviewer").import_(file, by="host", **{limit: size}).ok


def test_damaged_files_are_refused(memory, receiver, file):
    memory.export(file)
    whole = file.read_bytes()
    packed = whole.partition(b"\n")[2]
    assert refusal(receiver, file, sha256="0" * 64) == "bad-hash"
    assert refusal(receiver, file.with_name("absent")) == "bad-file"
    for data, code in [(b"", "bad-handoff"), (whole[:-1], "bad-hash"), (whole + b"\n", "bad-hash")]:
        file.write_bytes(data)
        assert refusal(receiver, file) == code
    for payload in [b"plain", packed[:-3], packed + b"x", *map(zlib.compress, [b"[]", b"{}", b"\xff", b"[" * 99_999])]:
        rewrite(file, payload)
        assert refusal(receiver, file) == "bad-handoff"
    rewrite(file, zlib.compress(bytes(70 << 20), 1))
    assert refusal(receiver, file) == "handoff-too-large"


def setting(kind, term, value):
    return lambda items, _: items[kind]["properties"].update({term: value})


EDITS = {
    "signature": setting("Orientation", "core:signature", ["text", ["0" * 128]]),
    "term": setting("Belief", "mem:text . <x> a", ["text", ["x"]]),
    "ground": setting("Belief", "prov:wasDerivedFrom", ["record", [f"urn:rightful:{'0' * 32}/Observation1"]]),
    "text as ground": setting("Orientation", "prov:wasDerivedFrom", ["text", ["o1"]]),
    "id twice": setting("Belief", "mem:id", ["text", ["o1"]]),
    "number": setting("Belief", "mem:number", ["integer", ["2"]]),
    "status": setting("Belief", "mem:status", ["text", ["certain"]]),
    "topic": setting("Belief", "mem:topic", ["time", ["2026-01-01T00:00Z"]]),
    "surrogate": setting("Belief", "mem:text", ["text", ["\ud800"]]),
    "zone": setting("Belief", "mem:happenedAt", ["time", ["2026-01-01"]]),
    "no scope": lambda items, _: items["Belief"]["properties"].pop("mem:scope"),
    "unapproved": lambda items, _: items["Orientation"].update(approved=False),
    "approver": lambda items, _: items["Belief"].update(type="core:Approver"),
    "class": lambda items, _: items["Belief"].update(type="mem:Approver"),
    "no start": lambda _, content: content["steps"].pop(0),
    "branch": lambda _, content: content["steps"][1].update(branch="../x"),
}


@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_a_wrong_record_under_a_right_hash_stops_the_whole_import(memory, receiver, file, change):
    memory.orient(1, "Read on phones", attention="The conclusion", by="lead")
    memory.export(file)
    edit(file, change)
    assert refusal(receiver, file) in ("bad-handoff", "bad-branch", "shape-violation")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.takes_turns("seed")
def test_any_history_gives_the_same_packets_after_two_handoffs(ledger, memory, receiver, file, seed):
    chance, branches, ids, topics = random.Random(seed), [memory], ["o1", "c1"], ["cache", "load", "disk"]
    for n in range(70):
        branch, other, topic, id = chance.choice(branches), chance.choice(branches), chance.choice(topics), f"r{n}"
        current, ground, result = branch.belief(topic, "static"), chance.choice(ids), None
        match chance.choice("oooccccttrxfm"):
            case "o":
                result = branch.observe(f'Seen <{n}> "é"\n', id=id)
            case "c":
                status = chance.choice(["supported", "refuted"])
                result = revise(branch, id, current and current.id, *chance.sample(ids, 2), status=status, topic=topic)
            case "t":
                result = branch.event("testimony", id=id, from_=other.name, record=ground)
            case "r":
                branch.retire(ground, "Withdrawn")
            case "x" if current:
                ledger.retract(current.record, "Withdrawn")
            case "f" if len(branches) < 4:
                branches.append(branch.fork(f"b{n}"))
            case "m" if other is not branch:
                branch.merge(other.name, "Merged", [(each, "theirs") for each in branch.compare(other.name)], by="lead")
        ids += [id] if result and result.ok else []

    def packets(branch):
        shown = [branch.packet(topic, "static", budget=10**6) for topic in topics]
        parts = ("orientation", "claim", "grounds", "revisions", "application", "version")
        return json.dumps([[each[part] for part in parts] for each in shown]).replace(
            f'"branch": "{branch.name.split("/")[0]}/', ""
        )

    for n, branch in enumerate(branches):
        copy = hand(hand(branch, receiver, file, f"first{n}"), receiver, file, f"second{n}")
        assert packets(copy) == packets(branch)
        for ground in chance.sample(ids, 3):
            assert copy.retire(ground, "Withdrawn").status == branch.retire(ground, "Withdrawn").status
            assert packets(copy) == packets(branch)
    assert receiver.verify().ok and receiver.replay().ok


def test_a_check_names_the_files_that_changed_even_after_a_handoff(memory, receiver, file, tmp_path):
    (root := tmp_path / "code").mkdir()
    for name in "abcd":
        (root / name).write_text(name)
    memory.check("The tests pass", ["a", "b", "c", root / "d"], root=root, id="k1")
    copy = hand(memory, receiver, file)
    assert revise(copy, "c2", "c1", "k1").ok and copy.recheck("k1", root=root).ok
    (root / "b").write_text("other")
    (root / "c").unlink()
    (root / "d").unlink()
    (root / "d").symlink_to(file)
    assert copy.recheck("k1", root=root).files == {"a": "unchanged", "b": "changed", "c": "missing", "d": "unreadable"}
    memory.retire("k1", "Spent")
    assert memory.recheck("k1", root=root).withdrawn == "Spent"


def test_a_check_needs_files_inside_its_folder(memory, tmp_path):
    for files in ([], ["absent"], ["."], [__file__]):
        with pytest.raises(BadInput):
            memory.check("Passed", files, root=tmp_path)
    for line in ("a.py", f"{'0' * 64}  ../a.py", f"{'0' * 64}  /a.py"):
        with pytest.raises(BadInput, match="relative path"):
            memory.event("check", "Passed", files=[line])
    with pytest.raises(BadInput, match="names no files"):
        memory.recheck("o1")


def test_a_criterion_arrives_even_if_the_failure_before_it_was_against_another_branch(memory, receiver, file):
    memory.fork("other").claim("only", "there", "It is lost here")
    memory.criterion("Q", "Keep all", keeps=["claims"], by="lead")
    memory.apply([{"op": "witness", "id": "w", "reason": "Compared", "from": "reviewer/other"}])
    assert memory.assessment(memory.assess("w", "Q").id).outcome == "failed"
    memory.criterion("Q", "Test instead", previous=1, requires=["tested"], by="lead")
    copy = hand(memory, receiver, file, "heir")
    assert copy.assessment(copy.assess(copy.witness("Again").id, "Q").id).outcome == "unknown"
