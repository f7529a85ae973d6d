"""An override supplies a lacking grant or permit. "The unavailability of Auth is never converted into Allow."""

import re
from datetime import timedelta

import pytest
from contracts.endpoint import ACTION, RESOURCE, STAGING, TICKET, Endpoint, fresh, written

from rightful import BadInput, Ledger
from rightful.contracts import decisions
from rightful.contracts.requests import Request

SCHEMA = f"""entity Group; entity Principal in [Group]; entity Resource;
action "{ACTION}" appliesTo {{principal: Principal, resource: Resource, context: {{ticket?: String}}}};"""


def with_overrider(ledger, **options):
    ledger.approvals.enrol("chief", ["overrider"])
    return Endpoint(ledger, **options)


@pytest.fixture(scope="module")
def common(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("overrides") / "store") as ledger:
        yield with_overrider(ledger)


def override(endpoint, principal, **changes):
    terms = {"actions": ACTION, "resources": "api:*", "reason": "Outage", "by": "chief"} | changes
    return endpoint.contracts.override(principal, **terms)


def allowed_by(endpoint, made):
    (listed,) = [other for other in endpoint.contracts.overrides() if other.id == made.id]
    return [decision.id for decision in listed.decisions]


def test_it_supplies_a_grant_and_a_permit_and_only_those_decisions_are_listed(common):
    medic = fresh("medic")
    assert common.ask(medic).reason == "NO_GRANT"
    made = override(common, medic)
    no_grant = common.ask(medic)
    neither = common.contracts.authorize(medic, ACTION, RESOURCE)
    common.grant(medic)
    no_permit = common.ask(medic, context={})

    assert {answer.reason for answer in (no_grant, neither, no_permit)} == {"EMERGENCY_OVERRIDE"}
    assert neither.text.endswith("by chief, allows it despite NO_GRANT and NO_POLICY_PERMITS.")
    assert common.ask(medic).reason == "AUTHORIZED"
    assert common.ask(medic, resource="api:/v2").reason == "RESOURCE_OUTSIDE_CONTRACT"
    assert common.ask(medic, environment="production").reason == "NO_BINDING"
    assert common.ask(fresh("stranger")).reason == "NO_GRANT"
    assert allowed_by(common, made) == [no_grant.id, neither.id, no_permit.id]
    assert "as an emergency override: Outage" in str(common.ledger.why(no_grant.id))
    assert common.contracts.replay(common.id).decision.ok


@pytest.mark.parametrize("climb", ["../../../keys", "%2e%2e/keys"])
def test_neither_it_nor_a_grant_covers_a_resource_that_climbs_out_of_its_prefix(common, climb):
    medic = fresh("medic")
    common.grant(medic)
    override(common, medic)
    with pytest.raises(BadInput, match="Resolve its path first"):
        common.ask(medic, resource=f"{RESOURCE}/{climb}")
    with pytest.raises(BadInput, match="Resolve its path first"):
        common.contracts.authorize(medic, ACTION, f"{RESOURCE}/{climb}", context=TICKET)


def test_it_ends_when_it_is_revoked_and_cannot_be_handed_down(common):
    common.ledger.approvals.enrol(medic := fresh("medic"), ["delegator"])
    made = override(common, medic)
    with pytest.raises(BadInput, match="cannot be delegated"):
        common.grant("friend", parent=made.id, by=medic)
    with pytest.raises(BadInput, match="grantor"):
        common.contracts.revoke(common.granted.id, "Not an override", by="chief")
    common.contracts.revoke(made.id, "Over", by="chief")
    assert common.ask(medic).reason == "REVOKED_GRANT"


@pytest.mark.parametrize(
    ("principal", "changes", "message"),
    [
        ("chief", {}, "for themselves"),
        ("Chief", {}, "for themselves"),
        ("medic", {"by": "gov"}, "overrider"),
        ("medic", {"reason": " "}, "reason"),
        ("medic", {"lifetime": "241m"}, "4h at most"),
        ("medic", {"actions": "protected-*"}, "Name the principal and each action"),
        ("*", {}, "Name the principal and each action"),
        ("medic", {"resources": "*"}, "every resource"),
        ("medic", {"actions": []}, "needs an action"),
    ],
)
def test_what_is_refused(common, principal, changes, message):
    with pytest.raises(BadInput, match=message):
        override(common, principal, **changes)


def policy(cedar):
    return {"policies": {"extra@1.0.0": {"applies-to": [ACTION], "cedar-schema": SCHEMA, "cedar": cedar}}}


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (policy('forbid (principal == Principal::"other", action, resource);'), "EMERGENCY_OVERRIDE"),
        (policy("forbid (principal, action, resource);"), "POLICY_FORBIDS"),
        (policy('forbid (principal in Group::"banned", action, resource);'), "MISSING_ENTITY"),
        ({"constraints": {"freeze@1.0.0": {"applies-to": [ACTION], "forbids": [ACTION]}}}, "POLICY_FORBIDS"),
    ],
)
def test_it_lifts_nothing_that_forbids_or_is_unknown(ledger, rules, reason):
    endpoint = with_overrider(ledger, ready=False)
    override(endpoint, "medic", actions=[ACTION, "ungoverned"])
    assert endpoint.ask("medic").reason == "NOT_ISSUED"
    assert endpoint.contracts.authorize("medic", "ungoverned", RESOURCE).reason == "NO_POLICY"
    endpoint.publish(**rules)
    assert endpoint.contracts.authorize("medic", ACTION, RESOURCE).reason == reason


def test_it_binds_through_the_gate_until_it_expires_or_a_pin_is_revoked(ledger):
    endpoint = with_overrider(ledger)
    tool = {"mode": "allow", "authority": True, "action": ACTION, "resource": RESOURCE}
    tool["rules"] = {"small": {"require": "args.size < 5"}}
    gate = ledger.gate(written(ledger, tools={"update": tool}), principal="medic", conversation="outage")
    assert gate.decide("update", {"size": 1}).outcome == "deny"
    made = override(endpoint, "medic")
    allowed = gate.decide("update", {"size": 1})
    assert allowed.outcome == "allow"
    assert gate.decide("update", {"size": 9}).outcome == "deny"
    assert allowed_by(endpoint, made) == [allowed.id]
    assert "The emergency override" in str(ledger.why(allowed.id))

    def decision_at(time):
        request = Request("medic", ACTION, RESOURCE, TICKET)
        command = decisions.executable_command(request, time, contract=endpoint.id, environment=STAGING)
        return ledger.session.writer().submit([command])[0].records[-1]

    def reason_at(time):
        return decision_at(time).code

    assert made.expires - made.made == timedelta(minutes=30)
    assert reason_at(made.expires - timedelta(seconds=1)) == "EMERGENCY_OVERRIDE"
    expired = decision_at(made.expires)
    assert expired.code == "EXPIRED_GRANT"
    assert re.search(r"The override \w+ expired at", str(ledger.why(expired.iri)))
    endpoint.contracts.mark("role:api-maintainer@2.1.0", "revoked", "Unsound", by="gov")
    override(endpoint, "medic")
    assert reason_at(made.expires + timedelta(seconds=1)) == "REVOKED_ARTIFACT"
    assert ledger.replay().ok
