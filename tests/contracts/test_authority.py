from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from contracts.endpoint import ACTION, RESOURCE, STAGING, TICKET, Endpoint, fresh
from hypothesis import given, settings
from hypothesis import strategies as st
from support import records, rightful

from rightful import BadInput, Ledger
from rightful.contracts import decisions, grants
from rightful.contracts.artifacts import matches, matches_any
from rightful.contracts.requests import Deny, Request
from rightful.contracts.resolver import receipts

PATTERNS = st.text("ab*", min_size=1, max_size=3)
NAMES = ["".join(letters) for n in range(5) for letters in product("ab*c", repeat=n)]
SCHEMA = """entity Principal, Resource;
action "protected-endpoint:update" appliesTo {principal: Principal, resource: Resource, context: {ticket?: String}};"""


@pytest.fixture
def endpoint(ledger):
    return Endpoint(ledger)


@pytest.fixture(scope="module")
def common(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("authority") / "store") as ledger:
        yield Endpoint(ledger)


def delegator(endpoint):
    endpoint.ledger.approvals.enrol(name := fresh("agent"), ["delegator"])
    return name


@settings(max_examples=12)
@given(st.lists(st.integers(0, 9), max_size=4), st.lists(st.integers(0, 9), min_size=1, max_size=2))
def test_hyp_004_revocation_reaches_exactly_the_delegates_and_rewrites_nothing(common, parents, revoked):
    contracts, journal = common.contracts, common.ledger.session.journal()
    tree, above = [common.grant(delegator(common), delegations=8)], [{0}]
    for n, choice in enumerate(parents, 1):
        parent = tree[choice % n]
        tree.append(
            common.grant(delegator(common), parent=parent.id, by=parent.holder, delegations=parent.delegations - 1)
        )
        above.append({n, *above[choice % n]})
    before = [common.ask(each.holder) for each in tree]
    history, exported = [(e.header, e.body) for e in journal.entries()], contracts.export(common.id)
    gone = {n % len(tree) for n in revoked}
    for n in gone:
        contracts.revoke(tree[n].id, "ended", by="gov")
    for grant, chain, was in zip(tree, above, before, strict=True):
        now = common.ask(grant.holder)
        assert (was.reason, now.reason) == ("AUTHORIZED", "REVOKED_GRANT" if chain & gone else "AUTHORIZED")
        assert (now.contract, now.issuance, now.bindings) == (common.id, was.issuance, was.bindings)
        assert (now.authority_cut != was.authority_cut, now.policy_cut) == (bool(chain & gone), was.policy_cut)
    assert [(e.header, e.body) for e in journal.entries()][: len(history)] == history
    assert contracts.export(common.id) == exported


@settings(max_examples=200)
@given(PATTERNS, st.lists(PATTERNS, min_size=1, max_size=2))
def test_a_pattern_is_within_a_scope_exactly_if_it_covers_nothing_more(pattern, scope):
    assert grants.within(pattern, scope) == all(matches_any(scope, n) for n in NAMES if matches(pattern, n))


def test_a_delegation_only_narrows(common):
    lead, other = delegator(common), delegator(common)
    root = common.grant(lead, "protected-endpoint:*", "api:/v1/*", lifetime="1h", delegations=1)
    narrow = {"resources": RESOURCE, "parent": root.id, "by": lead}
    for wider in ({"actions": "*"}, {"resources": "api:*"}, {"lifetime": "2h"}, {"delegations": 1}):
        with pytest.raises(BadInput, match="only narrows"):
            common.grant(other, **narrow | wider)
    with pytest.raises(BadInput, match="Only its holder"):
        common.grant(other, **narrow | {"by": other})
    with pytest.raises(BadInput, match="role grantor"):
        common.grant(other, by=lead)
    with pytest.raises(BadInput, match="0 to 8"):
        common.grant(other, delegations=9)
    child = common.grant(other, **narrow)
    assert (child.expires, bool(common.ask(other)), common.ask(other, resource=RESOURCE + "0").reason) == (
        root.expires,
        True,
        "NO_GRANT",
    )
    with pytest.raises(BadInput, match="cannot be delegated"):
        common.grant(lead, **narrow | {"parent": child.id, "by": other})
    with pytest.raises(BadInput, match="role grantor"):
        common.contracts.revoke(root.id, "upwards", by=other)
    assert common.contracts.revoke(child.id, "done", by=lead).status == "REVOKED_GRANT"
    assert common.ask(lead)
    common.contracts.revoke(root.id, "done", by="gov")
    with pytest.raises(BadInput, match="revoked"):
        common.grant(other, **narrow)


def test_the_very_same_grant_at_the_same_instant_is_refused(tmp_path):
    with Ledger(tmp_path, clock=lambda: datetime(2026, 3, 2, tzinfo=UTC)) as ledger:
        ledger.approvals.enrol("gov", ["grantor"])
        ledger.contracts.grant("agent", ACTION, RESOURCE, by="gov")
        with pytest.raises(BadInput, match="very same grant"):
            ledger.contracts.grant("agent", ACTION, RESOURCE, by="gov")


def test_a_grant_ends_at_its_expiry(endpoint):
    end = endpoint.granted.expires
    assert [endpoint.reason_at(end - timedelta(microseconds=n)) for n in (1, 0)] == ["AUTHORIZED", "EXPIRED_GRANT"]


def test_a_grant_ends_at_once_when_another_process_revokes_it(endpoint):
    earlier = endpoint.ask().timestamp
    rightful(
        "contract", "revoke", endpoint.granted.id, "--reason", "x", "--by", "gov", "--store", endpoint.ledger.folder
    )
    assert endpoint.ask().reason == endpoint.reason_at(earlier) == "REVOKED_GRANT"
    assert not records(endpoint.ledger, "Gap")
    endpoint.grant("agent")
    assert endpoint.ask()
    assert endpoint.ledger.replay().ok


def test_a_cut_reads_no_more_as_other_principals_grants_grow(common):
    def slots_read():
        view = common.ledger.session.view()
        cut = grants.authority_cut(view, Request("agent", ACTION, RESOURCE))
        return cut.content, sum(map(len, view._whole_groups.values()))

    before = slots_read()
    for _ in range(5):
        common.contracts.revoke(common.grant(fresh("other")).id, "done", by="gov")
    assert slots_read() == before


def test_each_clause_stops_an_action_by_itself(ledger):
    endpoint = Endpoint(ledger, ready=False)
    assert (endpoint.ask().state, endpoint.ask().reason) == ("Not-Permitted", "NOT_ISSUED")
    endpoint = Endpoint(ledger)
    endpoint.grant("agent", "*", "*")
    cases = [
        ({"action": "authorization:bypass"}, "Not-Permitted", "EXCLUDED_ACTION"),
        ({"action": "protected-endpoint:delete"}, "Not-Permitted", "ACTION_OUTSIDE_CONTRACT"),
        ({"resource": "api:/v1/billing"}, "Not-Permitted", "RESOURCE_OUTSIDE_CONTRACT"),
        ({"environment": "production"}, "Unbound", "NO_BINDING"),
        ({"principal": "stranger"}, "Unauthorized", "NO_GRANT"),
        ({"context": {}}, "Unauthorized", "NO_POLICY_PERMITS"),
        ({"context": {"ticket": 2**60}}, "Unauthorized", "POLICY_ERROR"),
        ({}, "Executable", "AUTHORIZED"),
    ]
    assert [(change, (found := endpoint.ask(**change)).state, found.reason) for change, _, _ in cases] == cases
    assert (found.bindings, found.environment) == ([endpoint.bound.binding], STAGING)
    assert endpoint.contracts.authorize("agent", ACTION, "anything", context=TICKET).outcome == "Allow"
    assert endpoint.contracts.authorize("agent", "ungoverned", RESOURCE).reason == "NO_POLICY"
    assert endpoint.contracts.replay(endpoint.id).decision.ok


def test_rules_published_later_govern_an_old_contract(endpoint):
    def policy(name, effect, **more):
        rule = {"cedar": f"{effect} (principal, action, resource);", "cedar-schema": SCHEMA, "applies-to": ["*"]}
        endpoint.publish(policies={f"{name}@1.0.0": rule | more})
        return endpoint.ask()

    found = [endpoint.ask(), policy("freeze", "forbid")]
    found.append(policy("rival", "permit", **{"conflicts-with": {"policy:freeze": "*"}}))
    found.append(policy("thaw", "permit", precedence=1, **{"conflicts-with": {"policy:freeze": "*"}}))
    endpoint.publish(constraints={"stop@1.0.0": {"forbids": [ACTION], "applies-to": [ACTION]}})
    found.append(endpoint.ask())
    endpoint.contracts.mark("skill:modify-protected-endpoint@3.0.1", "revoked", "It leaks.", by="gov")
    found.append(endpoint.ask())
    assert [(each.state, each.outcome, each.reason) for each in found] == [
        ("Executable", "Allow", "AUTHORIZED"),
        ("Unauthorized", "Deny", "POLICY_FORBIDS"),
        ("Policy-Conflict", "Indeterminate", "POLICY_CONFLICT"),
        ("Executable", "Allow", "AUTHORIZED"),
        ("Unauthorized", "Deny", "POLICY_FORBIDS"),
        ("Unauthorized", "Deny", "REVOKED_ARTIFACT"),
    ]
    assert len({each.policy_cut for each in found}) == len(found)
    again = endpoint.contracts.replay(endpoint.id)
    assert (again.semantic.ok, again.decision.ok, again.operational.ok) == (True, True, True)


@pytest.mark.parametrize("earlier", [[], ["permit"]])
def test_revoking_a_ban_does_not_lift_it(endpoint, earlier):
    endpoint.publish(
        policies={
            f"freeze@{n}.0.0": {"cedar": f"{effect} (principal, action, resource);", "cedar-schema": SCHEMA}
            | {"applies-to": ["*"]}
            for n, effect in enumerate([*earlier, "forbid"], 1)
        }
    )
    endpoint.contracts.mark(f"policy:freeze@{len(earlier) + 1}.0.0", "revoked", "It is faulty.", by="gov")
    assert ((found := endpoint.ask()).outcome, found.reason) == ("Indeterminate", "REVOKED_POLICY")
    assert endpoint.contracts.authorize("agent", ACTION, RESOURCE, context=TICKET).reason == "REVOKED_POLICY"
    assert endpoint.contracts.replay(endpoint.id).decision.ok


def test_replay_notices_a_changed_rule_at_its_own_level_only(endpoint, monkeypatch):
    endpoint.ask()
    monkeypatch.setattr(decisions, "authorize", lambda *_: Deny("NO_GRANT", ""))
    found = endpoint.contracts.replay(endpoint.id)
    assert (found.semantic.ok, found.operational.ok) == (True, True)
    assert found.decision.differences[0].endswith("differs in its outcome, reason, state.")
    resolve = receipts.resolve
    monkeypatch.setattr(receipts, "resolve", lambda *given: replace(resolve(*given), contract=None))
    assert endpoint.contracts.replay(endpoint.id).semantic.differences == ["K_id differs."]


def test_a_request_that_cannot_be_recorded_is_refused(common):
    loop = {}
    loop["a"] = loop
    for change in ({"context": {"a": float("nan")}}, {"context": {"a": "\ud800"}}, {"context": loop}, {"context": [1]}):
        with pytest.raises(BadInput, match="JSON"):
            common.ask(**change)
    for change in ({"principal": ""}, {"resource": "a\nb"}, {"environment": None}):
        with pytest.raises(BadInput, match="printable"):
            common.ask(**change)
