import json
import re
from hashlib import sha256

import pytest
from ruamel.yaml import YAML
from support import key_file

from rightful import BadInput
from rightful.contracts.loading import artifacts_in, load_catalogue

BASE = {
    "blueprints": {"b@1.0.0": {"requires": {"skill:s": "^1"}}},
    "skills": {"s@1.0.0": {"outputs": ["patch"]}},
}
HELPER = {"skills": {"h@1.0.0": {"risk": "medium"}}}
WHY = {"observed": "A bad id got through", "deficiency": "Ids are not checked", "by": "maker"}


@pytest.fixture
def write(tmp_path):
    def file(**tree):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.yaml"
        path.write_text(json.dumps(tree if "task" in tree else {"producer": "maker"} | tree, indent=1))
        return path

    return file


@pytest.fixture
def desk(ledger, write):
    ledger.approvals.enrol("gov", ["publisher", "issuer"])
    ledger.approvals.enrol("qa", ["verifier"])
    ledger.approvals.enrol("maker", ["publisher", "verifier"])
    ledger.contracts.publish(write(**BASE), by="gov")
    return ledger.contracts


def code(call, *arguments, **keywords):
    with pytest.raises(BadInput) as refused:
        call(*arguments, **keywords)
    return refused.value.code


def admit(desk, reference):
    desk.attest(reference, "review", by="qa")
    desk.check(reference, by="qa")
    return desk.review(reference, by="gov")


def expanded(desk, write, scope="task-local"):
    task = write(task="t", namespace="n", needs={"skill:h": "*"})
    (gap,) = desk.resolve(task).gaps
    desk.expand(write(**HELPER), gap.id, scope=scope, by="maker")
    return task


def test_expansion_takes_its_eight_steps_and_nothing_is_eligible_before_the_last(ledger, desk, write):
    task = expanded(desk, write)
    assert not desk.check("skill:h@1.0.0", by="qa").steps[-1].passed
    assert code(desk.review, "skill:h@1.0.0", by="gov") == "not-checked"
    desk.attest("skill:h@1.0.0", "review", by="qa")
    assert code(desk.review, "skill:h@1.0.0", by="gov") == "not-checked"
    desk.check("skill:h@1.0.0", by="qa")
    assert desk.resolve(task).rejected == [("skill:h@1.0.0", "QUARANTINED")]
    steps = [step.name for step in desk.review("skill:h@1.0.0", by="gov").steps if step.passed is not False]
    assert steps == [
        *("gap-detection", "acquisition", "quarantine", "evidence", "verification"),
        *("governance-review", "publication", "resolver-eligibility"),
    ]
    assert desk.resolve(task).selected == ["skill:h@1.0.0"]
    assert ledger.replay().ok and ledger.verify().ok and ledger.validate().conforms


@pytest.mark.parametrize(
    ("scope", "eligible"),
    [("task-local", []), ("lineage-local", ["child"]), ("namespace-local", ["neighbour"]), ("globally-reusable", [])],
)
def test_an_expansion_is_eligible_in_its_scope_only_until_it_is_promoted(desk, write, scope, eligible):
    expanded(desk, write, scope)
    admit(desk, "skill:h@1.0.0")
    others = {"child": {"lineage": ["t"]}, "neighbour": {"namespace": "n"}, "stranger": {}}
    tasks = {name: write(task=name, needs={"skill:h": "*"}, **more) for name, more in others.items()}
    expected = {name: "Closed" if name in eligible else "Scope-Mismatch" for name in others}
    assert {name: desk.resolve(task).state for name, task in tasks.items()} == expected
    assert code(desk.publish, write(**HELPER), by="gov") == "under-review"
    desk.evolve("skill:h@1.0.0", **WHY)
    assert desk.resolve(tasks["stranger"]).state == "Scope-Mismatch"
    admit(desk, "skill:h@1.0.0")
    assert {desk.resolve(task).state for task in tasks.values()} == {"Closed"}


def test_a_producer_cannot_certify_its_own_artifact(desk, write):
    assert code(desk.publish, write(**HELPER), by="maker") == "self-certification"
    assert code(desk.publish, write(**HELPER), by="qa") == "not-approver"
    (gap,) = desk.resolve(write(task="t", needs={"skill:h": "*"})).gaps
    desk.expand(write(**HELPER, producer="somebody-else"), gap.id, by="maker")
    for call, arguments in [(desk.attest, ["review"]), (desk.check, []), (desk.review, [])]:
        assert code(call, "skill:h@1.0.0", *arguments, by="maker") == "self-certification"
    desk.publish(write(skills={"own@1.0.0": {"risk": "medium", "evidence": {"review": "maker"}}}), by="gov")
    assert desk.show("skill:own@1.0.0").lacking == ["review"]


def test_another_key_cannot_act_in_a_name(ledger, desk, write):
    assert code(desk.publish, write(**HELPER), by="gov", key=key_file(ledger, "qa")) == "bad-signature"


def test_expansion_needs_its_gap_and_a_rejection_is_final(desk, write):
    task = expanded(desk, write)
    (gap,) = desk.resolve(write(task="t", needs={"skill:other": "*"})).gaps
    assert code(desk.expand, write(**HELPER), gap.id) == "other-gap"
    assert desk.review("skill:h@1.0.0", approve=False, by="gov").status == "rejected"
    assert code(desk.check, "skill:h@1.0.0", by="qa") == "not-waiting"
    assert desk.resolve(task).rejected == [("skill:h@1.0.0", "REJECTED")]


def test_evidence_that_fails_after_the_check_stops_the_review(desk, write):
    expanded(desk, write)
    desk.attest("skill:h@1.0.0", "review", by="qa")
    desk.check("skill:h@1.0.0", by="qa")
    desk.attest("skill:h@1.0.0", "tests", passed=False, by="qa")
    assert code(desk.review, "skill:h@1.0.0", by="gov") == "not-checked"


def successor(write, version="1.1.0", **more):
    return write(skills={f"s@{version}": {"outputs": ["patch", "report"], "supersedes": {"skill:s": "1.0.0"}, **more}})


def test_evolution_takes_its_nine_steps_and_old_contracts_stay_the_same(ledger, desk, write):
    task = write(task="t", needs={"blueprint:b": "*"})
    old = desk.resolve(task)
    desk.issue(old.contract, by="gov")
    exported = json.dumps(desk.export(old.contract))
    assert code(desk.publish, successor(write), by="gov") == "needs-evolution"
    diff = desk.evolve(successor(write), **WHY).steps[-1].findings["diff"]
    assert {"what": "outputs", "old": None, "new": "report"} in diff
    effects = desk.check("skill:s@1.1.0", by="qa").steps[-1].findings["blueprints"]
    assert effects == [{"blueprint": "blueprint:b@1.0.0", "effect": "adopts", "state": "Closed"}]
    assert desk.resolve(task).selected == old.selected
    assert [step.name for step in desk.review("skill:s@1.1.0", by="gov").steps] == [
        *("execution-evidence", "deficiency", "root-cause", "versioned-proposal", "validation"),
        *("governance-approval", "publication", "catalogue-update", "resolver-adoption"),
    ]
    new = desk.resolve(task)
    assert (new.selected[-1], desk.show("skill:s@1.0.0").status) == ("skill:s@1.1.0", "superseded")
    assert [each["what"] for each in desk.diff(old.contract, new.contract)] == ["artifacts.skill:s", "resolution"]
    desk.mark("skill:s@1.0.0", "revoked", "It leaks", by="gov")
    assert json.dumps(desk.export(old.contract)) == exported
    assert desk.resolve(task, snapshot=old.snapshot).contract == old.contract
    assert desk.show("skill:s@1.0.0", old.snapshot).status == "approved"
    assert code(desk.issue, old.contract, by="gov") == "revoked-artifact"
    assert ledger.replay().ok and ledger.validate().conforms


def test_a_successor_outside_a_blueprints_range_leaves_it_alone(desk, write):
    desk.evolve(successor(write, "2.0.0"), **WHY)
    assert desk.check("skill:s@2.0.0", by="qa").steps[-1].findings["blueprints"][0]["effect"] == "keeps"


def test_a_successor_that_breaks_a_blueprint_fails_validation(desk, write):
    blueprints = {"deploy@1.0.0": {"actions": ["ship"], "effects": ["restart"]}}
    desk.publish(write(blueprints=blueprints, constraints={"c@1.0.0": {"applies-to": ["ship"]}}), by="gov")
    stricter = {"applies-to": ["ship"], "forbids": ["restart"], "supersedes": {"constraint:c": "1.0.0"}}
    desk.evolve(write(constraints={"c@1.1.0": stricter}), **WHY)
    check = desk.check("constraint:c@1.1.0", by="qa").steps[-1]
    effects = {each["blueprint"]: each["effect"] for each in check.findings["blueprints"]}
    assert (check.passed, effects) == (False, {"blueprint:b@1.0.0": "keeps", "blueprint:deploy@1.0.0": "breaks"})


def test_what_is_no_evolution(desk, write):
    assert code(desk.evolve, successor(write), cause="binding", **WHY) == "other-cause"
    assert code(desk.evolve, successor(write, supersedes={}), **WHY) == "no-predecessor"
    assert code(desk.evolve, successor(write, "0.9.0"), **WHY) == "no-predecessor"
    assert code(desk.evolve, successor(write, "1.0.0"), **WHY) == "changed-artifact"
    assert code(desk.evolve, "skill:s@1.0.0", **WHY) == "not-evolvable"


def test_publishing_is_all_or_nothing_and_can_be_repeated(desk, write):
    before = desk.publish(write(**BASE), by="gov")
    changed = write(roles={"r@1.0.0": {}}, skills={"s@1.0.0": {"outputs": ["other"]}})
    assert (before.added, code(desk.publish, changed, by="gov")) == ([], "changed-artifact")
    assert [each.id for each in desk.catalogue()] == ["blueprint:b@1.0.0", "skill:s@1.0.0"]


def test_a_profile_is_for_a_type_and_a_risk_and_needs_independent_verifiers(ledger, desk, write):
    desk.publish(write(profiles={"skill/medium": {"kinds": ["tests"], "verifiers": 2}, "*/medium": []}), by="gov")
    task = write(task="t", risk="medium", needs={"blueprint:b": "*"})
    for verifier in ("qa", "qa"):
        desk.attest("skill:s@1.0.0", "tests", by=verifier)
    assert desk.resolve(task).rejected == [("skill:s@1.0.0", "EVIDENCE_INSUFFICIENT")]
    ledger.approvals.enrol("audit", ["verifier"])
    desk.attest("skill:s@1.0.0", "tests", by="audit")
    assert desk.resolve(task).state == "Closed"


@pytest.mark.parametrize(
    ("tree", "words"),
    [
        ({"roles": {"r@1.0.0": {"actions": ["delete"]}}}, "unknown key 'actions'"),
        ({"skills": {"s@1.0.0": {"cedar": "permit"}}}, "unknown key 'cedar'"),
        ({"skills": {"s@1.0": {}}}, "not a semantic version"),
        ({"skills": {"s": {}}}, "NAME@VERSION"),
        ({"skills": {"s@1.0.0": {"requires": {"s2": "*"}}}}, "TYPE:NAME"),
        ({"skills": {"s@1.0.0": {"requires": {"skill:t": "newest"}}}}, "not a range"),
        ({"skills": {"s@1.0.0": {"provides": {"skill:t": "^1"}}}}, "not a semantic version"),
        ({"skills": {"s@1.0.0": {"governed-by": {"constraint:c": "*"}}}}, "polic"),
        ({"profiles": {"skill/severe": []}}, "TYPE/RISK"),
    ],
)
def test_a_bad_catalogue_is_told_its_line(write, tree, words):
    with pytest.raises(BadInput, match=rf"line \d+.*{words}"):
        load_catalogue(write(**tree))


def test_turtle_and_yaml_give_the_same_content(tmp_path, write):
    (tmp_path / "c.ttl").write_text("""
        @prefix con: <https://w3id.org/rightful/contracts#> .
        @prefix core: <https://w3id.org/rightful/core#> .
        [] a con:CatalogueFile ; con:producer "maker" ;
           con:blueprints [ core:name "b@1.0.0" ; con:requires [ core:name "skill:s" ; con:versions "^1" ] ] ;
           con:skills [ core:name "s@1.0.0" ; con:outputs "patch" ] .""")
    turtle, yaml = (artifacts_in(load_catalogue(file)) for file in (tmp_path / "c.ttl", write(**BASE)))
    assert [each.content() for each in turtle] == [each.content() for each in yaml]


def test_real_skills_import_as_quarantined_candidates(desk, write, shared):
    files = sorted((shared / "skills").rglob("SKILL.md"))
    fronts = [YAML(typ="safe").load(re.split(r"(?m)^---\s*$", file.read_text("utf-8-sig"))[1]) for file in files]
    changes = desk.import_skills(shared / "skills")
    imported = desk.catalogue("skill:imported/")
    assert (len(changes.added), changes.skipped, {each.status for each in imported}) == (85, [], {"quarantined"})
    assert {each.content["description"] for each in imported} == {front["description"].strip() for front in fronts}
    assert desk.import_skills(shared / "skills").added == []
    line = imported[0].id.partition("@")[0]
    task = write(task="t", namespace="imported", needs={line: "*"})
    assert desk.resolve(task).state == "Evidence-Insufficient"
    admit(desk, imported[0].id)
    assert desk.resolve(task).selected == [imported[0].id]


def test_a_changed_skill_is_another_version_and_a_broken_one_is_named(desk, tmp_path):
    for name, text in {
        "a": "---\r\nname: My Skill\r\ndescription: Does it\r\n---\r\nOne",
        "b": "No front matter",
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "SKILL.md").write_bytes(text.encode())
    first = desk.import_skills(tmp_path)
    text = "---\nname: My Skill\ndescription: Does it\n---\nTwo"
    (tmp_path / "a/SKILL.md").write_text(text)
    (second,) = desk.import_skills(tmp_path).added
    assert second == f"skill:imported/my-skill@0.0.0-sha{sha256(text.encode()).hexdigest()[:12]}" != first.added[0]
    assert "b/SKILL.md" in first.skipped[0]
