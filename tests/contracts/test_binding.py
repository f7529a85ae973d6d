import json
from dataclasses import replace
from datetime import timedelta

import pytest
from contracts.endpoint import ADAPTER, PROVIDER, STAGING, Endpoint, written
from support import records

from rightful import BadInput
from rightful.contracts.artifacts import CapabilityDescription
from rightful.contracts.matching import capability_type


@pytest.fixture
def endpoint(ledger):
    return Endpoint(ledger)


def test_a_type_ignores_names_order_and_spelling():
    one = CapabilityDescription(name="a@1.0.0", inputs=("Task Diff", "log"), effects=("test_run",))
    other = CapabilityDescription(
        name="b@2.0.0", description="Else.", inputs=("log", "task-diff"), effects=("TEST-RUN",)
    )
    assert capability_type(one) == capability_type(other) != capability_type(replace(one, trust=("no-deploy",)))


def test_each_provider_has_its_verdict_and_a_tie_is_not_broken_by_name(endpoint):
    cases = {
        "other-transport@1": ({"transport": "mcp"}, "ELIGIBLE"),
        "gives-more@1": ({"outputs": [*PROVIDER["outputs"], "log"], "inputs": ["Task_Diff"]}, "ELIGIBLE"),
        "deploys-too@1": ({"effects": [*PROVIDER["effects"], "deploy"]}, "SEMANTIC_MISMATCH"),
        "source-code-modification-and-test@1.3.0": ({"effects": ["test-run"]}, "SEMANTIC_MISMATCH"),
        "needs-more@1": ({"inputs": ["task-diff", "password"]}, "SEMANTIC_MISMATCH"),
        "gives-less@1": ({"outputs": ["patch"]}, "SEMANTIC_MISMATCH"),
        "unscoped@1": ({"trust": ["no-deploy"]}, "SEMANTIC_MISMATCH"),
        "elsewhere@1": ({"runs-in": ["production:*"]}, "INELIGIBLE_ENVIRONMENT"),
        "by-its-maker@1": ({"producer": "Assurance"}, "EVIDENCE_INSUFFICIENT"),
        "assurance@1": ({}, "EVIDENCE_INSUFFICIENT"),
    }
    endpoint.register({name: PROVIDER | change for name, (change, _) in cases.items()})
    tied = endpoint.bind()
    assert (tied.state, tied.binding, tied.gap) == ("Ambiguous", None, None)
    assert {v.provider: v.code for v in tied.verdicts} == {n: code for n, (_, code) in cases.items()} | {
        ADAPTER: "ELIGIBLE"
    }
    with pytest.raises(BadInput, match="extra effects deploy"):
        endpoint.bind(provider="deploys-too@1")
    named = endpoint.bind(provider="gives-more@1")
    assert endpoint.ask().bindings == [named.binding] != [endpoint.bound.binding]


def test_a_gap_tells_implementation_environment_and_evidence_apart(ledger):
    endpoint = Endpoint(ledger, ready=False)
    found = [endpoint.bind()]
    endpoint.register({"unproven@1": PROVIDER | {"evidence": {}}})
    found += [endpoint.bind("staging:unregistered"), endpoint.bind()]
    assert [(e.state, e.lacks) for e in found] == [
        ("Unbound", n) for n in ("implementation", "environment", "evidence")
    ]
    gap = records(ledger, "Gap")[-1]
    assert (gap["con:kind"], gap["con:versions"]) == ("BindingProvider", "1.3.0")
    with pytest.raises(BadInput, match="no expansion"):
        endpoint.contracts.expand(written(ledger, producer="p", skills={"s@1.0.0": {}}), gap.iri)


def test_any_change_needs_a_rebind_even_if_it_is_undone(endpoint):
    changes = {
        "INTERFACE_CHANGED": lambda: endpoint.register(
            {ADAPTER: PROVIDER | {"interface-digest": "sha256:" + "1" * 64}}
        ),
        "PROVIDER_CHANGED": lambda: endpoint.register({ADAPTER: PROVIDER | {"uses": ["network"]}}),
        "ENVIRONMENT_CHANGED": lambda: endpoint.register({}, {"revision": "2"}),
        "PROVIDER_WITHDRAWN": lambda: endpoint.contracts.withdraw(ADAPTER, "gone", by="gov"),
        "ENVIRONMENT_WITHDRAWN": lambda: endpoint.contracts.withdraw(STAGING, "gone", by="gov"),
    }
    assert endpoint.register({ADAPTER: PROVIDER}) == []
    for reason, change in changes.items():
        assert endpoint.ask()
        change()
        assert (endpoint.ask().state, endpoint.ask().reason) == ("Unbound", reason)
        endpoint.register({ADAPTER: PROVIDER})
        assert not endpoint.ask()
        endpoint.bind()
    found = endpoint.contracts.replay(endpoint.id)
    assert (found.semantic.ok, found.decision.ok, len(found.operational.differences)) == (True, True, 5)


def test_a_binding_ends_at_its_expiry(endpoint):
    end = endpoint.bind(lifetime="1h").expires
    assert [endpoint.reason_at(end - timedelta(microseconds=n)) for n in (1, 0)] == ["AUTHORIZED", "BINDING_EXPIRED"]


def test_secrets_are_references_and_only_an_independent_binder_registers(endpoint):
    for change in ({"secrets": ["hunter2"]}, {"secrets": ["env:A=hunter2"]}, {"transport": "https://u:hunter2@host"}):
        with pytest.raises(BadInput, match="line 1") as caught:
            endpoint.register({"leaky@1": PROVIDER | change})
        assert "hunter2" not in str(caught.value)
    with pytest.raises(BadInput, match="another binder"):
        endpoint.register({"own@1": PROVIDER | {"producer": "gov"}})
    endpoint.ledger.approvals.enrol("gov", ["grantor"])
    for attempt in (endpoint.bind, lambda: endpoint.register({})):
        with pytest.raises(BadInput, match="role binder"):
            attempt()


def test_turtle_declares_the_same_provider(endpoint, tmp_path):
    terms = {"interface-digest": "interfaceDigest", "runs-in": "runsIn"}
    said = [f"con:{terms.get(k, k)} {json.dumps(v).strip('[]')}" for k, v in PROVIDER.items() if k != "evidence"]
    said += [f'con:evidence [ core:name "{kind}" ; core:by "{by}" ]' for kind, by in PROVIDER["evidence"].items()]
    (tmp_path / "p.ttl").write_text(
        "@prefix con: <https://w3id.org/rightful/contracts#> . @prefix core: <https://w3id.org/rightful/core#> ."
        f'[] a con:ProviderFile ; con:declaresProvider [ core:name "{ADAPTER}" ; {" ; ".join(said)} ] .'
    )
    assert endpoint.contracts.register(tmp_path / "p.ttl", by="gov") == []
