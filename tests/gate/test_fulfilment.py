"""Constraints deny calls, and criteria find a contract fulfilled or broken. No metric is never success."""

import random

import pytest
from support import rightful, stored_turtle
from support.builds import FAILED, GREEN, IN_SOURCE, PASSED, PROSE, Build

from rightful import BadInput, Ledger, Stopped
from rightful.contracts.identity import identity
from rightful.contracts.loading import artifact_of

UNCHECKED = "UNCHECKED_CONSTRAINT"
HELPERS = {"agent": {"delegates": ["helper"]}, "helper": {}}


@pytest.fixture(scope="module")
def shared_build(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("build") / "store") as ledger:
        yield Build(ledger, agents=HELPERS)


@pytest.fixture
def build(shared_build, request):
    with shared_build.gate.conversation(request.node.name):
        yield shared_build


def test_a_constraint_denies_the_calls_to_which_it_applies_and_shows_its_values_to_the_operator(build):
    denied = build.begin("edit", path="tests/test_main.py")
    assert denied.reasons == ["CONSTRAINT_BROKEN: constraint:in-source@1.0.0: Only src/ changes."]
    assert 'tests/test_main.py").startswith(' in str(build.ledger.why(denied.id))
    assert build.begin("edit", path=7).clauses[1].state == "unknown"
    assert build.begin("read", path="tests/test_main.py").outcome == "allow"


def test_a_constraint_that_is_published_later_binds_at_once(ledger):
    build = Build(ledger)
    build.publish(constraints={"frozen@1.0.0": {"applies-to": ["re*"], "require": "action != 'read'"}})
    assert "constraint:frozen@1.0.0" in str(build.begin("read"))
    assert build.begin("edit").outcome == "allow"
    assert "require: action != 'read'" in build.gate.rules()
    assert ledger.contracts.executable(build.id, "agent", "read", "x", environment="ci").reason == UNCHECKED


def test_an_answer_with_no_call_never_takes_a_constraints_rule_to_hold(ledger):
    build = Build(ledger)
    contracts = ledger.contracts
    ledger.approvals.enrol("chief", ["overrider"])
    contracts.override("stand-in", "edit", "x", reason="An outage", by="chief")
    build.publish(constraints={"brief@1.0.0": {"require": "len(args) < 3"}})
    build.needs.append("constraint:brief")
    strict = build.issued("strict")
    for contract, principal, action, expected in [
        (build.id, "agent", "edit", ("Indeterminate", UNCHECKED)),
        (build.id, "stand-in", "edit", ("Indeterminate", UNCHECKED)),
        (build.id, "stranger", "edit", ("Deny", "NO_GRANT")),
        (build.id, "agent", "test", ("Allow", "AUTHORIZED")),
        (strict, "agent", "test", ("Indeterminate", UNCHECKED)),
    ]:
        decision = contracts.executable(contract, principal, action, "x", environment="ci")
        assert (decision.outcome, decision.reason) == expected
    build.publish(constraints={"later@1.0.0": {"applies-to": ["test"], "require": "args.suite == 'all'"}})
    assert contracts.replay(build.id).decision.ok
    assert contracts.replay(strict).decision.ok
    assert ledger.replay().ok


def test_a_constraint_binds_a_tool_that_needs_authority_and_has_no_contract(ledger):
    build = Build(ledger)
    schema = "entity Principal, Resource; action edit appliesTo {principal: Principal, resource: Resource};"
    editing = {"cedar": "permit (principal, action, resource);", "cedar-schema": schema, "applies-to": ["edit"]}
    build.publish(policies={"editing@1.0.0": editing})
    gate = ledger.gate(build.written("bare", tools={"edit": {"mode": "allow", "authority": True}}))
    assert gate.decide("edit", {"path": "src/main.py"}).outcome == "allow"
    denied = gate.decide("edit", {"path": "tests/test_main.py"})
    assert denied.reasons == ["CONSTRAINT_BROKEN: constraint:in-source@1.0.0: Only src/ changes."]
    assert f"must meet constraint:in-source@1.0.0: `{IN_SOURCE['require']}`. Only src/ changes." in gate.rules()
    assert ledger.contracts.authorize("agent", "edit", "x").reason == UNCHECKED

    ledger.approvals.enrol("chief", ["overrider"])
    ledger.contracts.override("stand-in", "edit", "edit", reason="An outage", by="chief")
    stand_in = ledger.gate(ledger.folder.parent / "bare.yaml", principal="stand-in")
    verdicts = [stand_in.decide("edit", {"path": path}) for path in ("tests/test_main.py", "src/main.py")]
    assert [verdict.outcome for verdict in verdicts] == ["deny", "allow"]
    assert [use.id for use in ledger.contracts.overrides()[0].decisions] == [verdicts[1].id]
    assert ledger.replay().ok


@pytest.mark.parametrize(
    ("calls", "finding"),
    [
        ([("test", PASSED)], "fulfilled"),
        ([("test", FAILED)], "broken"),
        ([("edit", PASSED)], "unknown"),
        ([("test", {"passed": 12})], "unknown"),
        ([("test", {"passed": "12", "failed": "0"})], "unknown"),
        ([("test", {**PASSED, "error": "The runner crashed"})], "unknown"),
        ([("test", PASSED), ("test", OSError())], "unknown"),
        ([("test", PASSED), ("shell", "done")], "unknown"),
        ([("edit", TimeoutError()), ("test", PASSED)], "unknown"),
    ],
)
def test_only_a_current_result_that_meets_the_rule_is_success(build, calls, finding):
    for tool, result in calls:
        build.call(tool, result)
    found = build.assess()
    assert found.finding == finding
    assert bool(found) == (finding == "fulfilled")


def test_the_finding_follows_the_last_test_unless_an_edit_came_after_it(build):
    expected = "unknown"
    after = [("edit", "done", "unknown"), ("test", PASSED, "fulfilled"), ("test", FAILED, "broken"), ("read", "", None)]
    for tool, result, finding in random.Random(1).choices(after, k=16):
        build.call(tool, result)
        expected = finding or expected
        assert build.assess(record=False).finding == expected


def test_a_change_that_overlaps_the_measurement_makes_it_stale(build):
    edit = build.begin("edit")
    test = build.begin("test")
    build.gate.observe(edit, "done")
    build.gate.observe(test, PASSED)
    assert build.assess().obligations[0].says.startswith("A call of edit may have changed it")


def test_a_sub_agents_calls_count_and_those_of_another_conversation_or_contract_do_not(build):
    with build.gate.conversation("another"):
        build.call("test", PASSED)
    assert build.assess(record=False).finding == "unknown"
    with build.gate.delegate("helper"):
        build.call("test", PASSED)
    assert build.assess()
    assert not build.ledger.calls.assess(build.issued("other"), build.gate.current_conversation.name())
    with build.gate.delegate("helper"):
        build.call("edit")
    assert build.assess().finding == "unknown"


def test_why_shows_the_values_and_the_binding_and_a_retraction_puts_the_finding_in_doubt(build):
    build.call("test", FAILED)
    verdict = build.call("test", PASSED)
    found = build.assess()
    explained = str(build.ledger.why(found.id))
    assert "result.passed (12) > 0 and result.failed (0) == 0 is true" in explained
    (result,) = found.obligations[0].results
    assert verdict.clauses[2].records[0] in build.ledger.session.view().record(result).grounds
    assert "IN DOUBT" not in explained

    impact = build.ledger.retract(result, "The runner was misconfigured.")
    assert [finding.id for finding in impact.findings] == [found.id]
    assert "IN DOUBT" in build.ledger.why(found.id).text
    assert build.assess().finding == "unknown"


def test_only_the_results_that_a_criterion_reads_are_stored_and_the_store_replays(build):
    build.call("read", "a private page")
    build.call("test", PASSED)
    build.assess()
    assert "a private page" not in stored_turtle(build.ledger)
    assert build.ledger.replay().problems == 0
    with pytest.raises(BadInput, match="No call has run"):
        build.ledger.calls.assess(build.id, "misspelt")


def test_the_command_prints_each_rule_with_its_values_and_exits_with_1_unless_fulfilled(build):
    build.call("test", FAILED)
    name = build.gate.current_conversation.name()
    ran = rightful("contract", "assess", build.id, "--conversation", name, "--store", build.ledger.folder)
    assert ran.returncode == 1, ran.stderr
    assert ran.stdout.splitlines()[:3] == [
        "Broken.",
        "  broken: success:green@1.0.0. Its rule does not hold.",
        "    result.passed (11) > 0 and result.failed (1) == 0 is false",
    ]
    assert str(build.assess(record=False)).splitlines() == ran.stdout.splitlines()[:-1]


@pytest.mark.parametrize("criteria", [{}, {"green": GREEN, "tidy": PROSE}])
def test_no_criterion_and_a_criterion_in_words_are_never_success(ledger, criteria):
    build = Build(ledger, criteria)
    with build.gate.conversation("c"):
        build.call("test", PASSED)
        assert build.assess().finding == "unknown"


def test_a_pass_does_not_hide_a_failure_of_other_arguments_unless_when_leaves_that_out(ledger):
    criteria = {"all": {**GREEN, "unaffected-by": ["test"]}}
    criteria["unit"] = {**criteria["all"], "when": "args.suite == 'unit'"}
    build = Build(ledger, criteria)
    with build.gate.conversation("c"):
        build.call("test", FAILED, suite="system")
        build.call("test", PASSED, suite="unit")
        assert [found.finding for found in build.assess().obligations] == ["broken", "fulfilled"]
        build.call("test", PASSED, suite="system")
        assert build.assess()
        ledger.contracts.mark("success:all@1.0.0", "revoked", "It is wrong.", by="gov")
        assert build.assess().says == "The contract is not in force."


def test_a_call_that_runs_in_shadow_against_a_constraint_breaks_the_contract(ledger):
    build = Build(ledger, shadow=True)
    with build.gate.conversation("c"):
        build.call("edit", path="setup.py")
        build.call("test", PASSED)
        found = build.assess()
    assert [obligation.finding for obligation in found.obligations] == ["broken", "fulfilled"]
    assert found.finding == "broken"


def test_a_result_that_is_withheld_or_whose_evidence_is_retracted_measures_nothing(ledger):
    build = Build(ledger, terms={"test": {"show": "result.passed < 20"}}, evidence={"report": {"from": "test"}})
    with build.gate.conversation("c"):
        build.call("test", PASSED)
        result = ledger.session.view().record(build.assess().obligations[0].results[0])
        ledger.retract(next(ground for ground in result.grounds if ground.kind == "Fact"), "It was misread.")
        assert build.assess().finding == "unknown"
        with pytest.raises(Stopped):
            build.call("test", {"passed": 20, "failed": 0})
        assert build.assess().finding == "unknown"


def test_erasure_takes_a_result_out_of_the_finding_and_revives_no_earlier_one(ledger):
    terms = {"test": {"entity": "of"}, "edit": {"entity": "of"}}
    build = Build(ledger, terms=terms, agents=HELPERS)
    with build.gate.conversation("c"):
        build.call("test", {"passed": 987654, "failed": 0}, of="ann")
        found = build.assess()
        ledger.erase("ann", "On request", confirm=True, by="gov")
        assert "987654" not in stored_turtle(ledger) + str(ledger.why(found.id))
        assert "IN DOUBT" in ledger.why(found.id).text

        build.call("test", PASSED, of="bob")
        build.call("edit", of="cy")
        ledger.erase("cy", "On request", confirm=True, by="gov")
        assert build.assess().finding == "unknown"

        build.call("test", PASSED, of="bob")
        with build.gate.delegate("helper") as helper:
            build.call("edit", of="di")
        ledger.erase(helper.conversation, "On request", confirm=True, by="gov")
        assert build.assess().finding == "unknown"
        build.call("test", PASSED, of="bob")
        assert build.assess()
    assert ["gov erased" in finding.problem for finding in ledger.replay().findings] == [True] * 3
    assert ledger.validate().conforms


@pytest.mark.parametrize(
    ("section", "keys", "message"),
    [
        ("criteria", {**GREEN, "require": "reslt.failed == 0"}, r"catalogue.yaml, line 9, column 16.*reslt"),
        ("criteria", {**GREEN, "when": "result.ok"}, r"catalogue.yaml, line 10, column 13.*result"),
        ("criteria", {**PROSE, "require": "result.ok"}, "give `measured-by`"),
        ("criteria", {**PROSE, "measured-by": "test"}, "give `require`"),
        ("constraints", {**IN_SOURCE, "require": "args.path =="}, r"catalogue.yaml, line 9, column 26.*ends too soon"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(shared_build, section, keys, message):
    with pytest.raises(BadInput, match=message):
        shared_build.publish(**{section: {"bad@1.0.0": keys}})


def test_an_artifact_in_words_has_the_content_and_so_the_identity_that_it_had():
    common = {"schema": "rightful.artifact/1", "risk": "low", "precedence": "0"}
    for content in ({"id": "success:a@1.0.0", **PROSE}, {"id": "constraint:a@1.0.0", "condition": "Be brief."}):
        assert identity(artifact_of(content).content()) == identity(common | content)
