import json
import re
from collections import Counter

import pytest
from contracts.endpoint import written

from rightful.contracts.artifacts import Policy
from rightful.contracts.cedar import check_policy, evaluate
from rightful.contracts.requests import Request

SCHEMA = """
entity Group, Resource; entity Principal in [Group] {level?: Long};
action act appliesTo {
  principal: Principal, resource: Resource, context: {n?: Long, owner?: Principal, to?: Set<String>}
};
"""
PERMIT = "permit (principal, action, resource)"
FORBID = PERMIT + "; forbid (principal, action, resource)"
AGENT = {"type": "Principal", "id": "agent"}


def reason(text, context=None, **cedar):
    policy = Policy(name="p@1.0.0", cedar=text + ";", cedar_schema=SCHEMA)
    return evaluate(policy, Request("agent", "act", 'a "quoted" name', context or {}, cedar)).reason


@pytest.mark.parametrize(
    "text", ["permit (", PERMIT + " when { context.m > 1 };", "forbid (principal == ?principal, action, resource);"]
)
def test_a_policy_that_could_not_work_is_refused_on_loading(text):
    with pytest.raises(ValueError, match=r"Cedar|schema"):
        check_policy(text, SCHEMA)


def test_a_forbid_that_errs_or_a_mistyped_value_never_allows():
    limit = FORBID + " when { context has n && context.n * 2 > 20 }"
    assert [reason(limit, {"n": n}) for n in (1, 11)] == ["PERMITTED", "POLICY_FORBIDS"]
    assert {reason(limit, {"n": n}) for n in (2**62, "11", 11.5, None, 2**70)} == {"POLICY_ERROR"}
    assert reason(PERMIT, principal="not a uid") == reason(PERMIT, entities=[7]) == "POLICY_ERROR"


@pytest.mark.parametrize("owner", [{"__entity": AGENT}, AGENT, AGENT | {"more": 1}, ["Principal", "agent"]])
def test_only_trusted_context_names_an_entity(owner):
    owned = PERMIT + " when { context has owner && context.owner == principal }"
    request = Request("agent", "act", "r", {"to": ["a", "b"]}, {"context": {"owner": owner}})
    assert evaluate(Policy(cedar=owned + ";", cedar_schema=SCHEMA), request).reason == "PERMITTED"
    assert reason(owned, {"owner": owner}) == "UNTRUSTED_CONTEXT"


@pytest.mark.parametrize(
    "text",
    [
        PERMIT + '; forbid (principal in Group::"banned", action, resource)',
        FORBID + " when { principal has level && principal.level < 3 }",
        PERMIT + ' unless { principal in Group::"banned" }',
        PERMIT + ' when { !(principal is Principal in Group::"banned") }',
        PERMIT + ' when { if principal in Group::"banned" then false else true }',
    ],
)
def test_an_absent_entity_does_not_slip_past_a_ban(text):
    assert reason(text) == "MISSING_ENTITY"
    assert reason(text, entities=[{"uid": AGENT, "attrs": {}, "parents": []}]) == "PERMITTED"


def test_a_policy_for_other_actions_is_silent_only_if_its_schema_does_not_know_this_one():
    policy = Policy(cedar=FORBID + ";", cedar_schema=SCHEMA, applies_to=("other",))
    assert evaluate(policy, Request("agent", "unknown", "r")) is None
    assert evaluate(policy, Request("agent", "act", "r")).reason == "POLICY_FORBIDS"


def linked(folder):
    """A use case's policies, with each link of a template written out."""
    text = re.sub(r"(?m)^\s*//.*", "", (folder / "policies.cedar").read_text())
    if not (folder / "linked").exists():
        return text
    statements = text.split(";")[:-1]
    written_out = [each for each in statements if "?principal" not in each]
    for link in json.loads((folder / "linked").read_text()):
        (template,) = (each for each in statements if f'@id("{link["template_id"]}")' in each)
        written_out.append(re.sub(r"\?\w+", lambda slot, link=link: link["args"][slot[0]], template))
    return ";".join(written_out) + ";"


def suites(root):
    for file in sorted(root.glob("use-cases/**/policies.cedar")):
        folder = file.parent
        asked = [
            (json.loads(each.read_text()), each.parent.name.title()) for each in sorted(folder.glob("[AD]*/*.json"))
        ]
        yield linked(folder), folder / "policies.cedarschema", folder / "entities.json", asked
    base = root / "integration"
    for file in sorted(base.glob("tests/*/*.json")):
        test = json.loads(file.read_text())
        asked = [(each, "Indeterminate" if each["errors"] else each["decision"].title()) for each in test["requests"]]
        yield (base / test["policies"]).read_text(), base / test["schema"], base / test["entities"], asked


MENDS = {
    "github_example": {"entity User in [": "entity Organization in [UserGroup]; entity User in [Organization, "},
    "document_cloud": {
        '"manageACL": DocumentShare': '"manageACL": Document',
        '"modifyACL": DocumentShare': '"modifyACL": Document',
    },
}
"""Two use cases have entities that break their own schemas. These changes to the schemas admit them."""


@pytest.mark.parametrize("mended", [False, True])
def test_the_cedar_teams_requests_get_their_answers(shared, ledger, mended):
    ledger.approvals.enrol("gov", ["publisher", "grantor"])
    ledger.contracts.grant("caller", "*", "*", by="gov")
    answers = Counter()
    for n, (text, schema_file, entities, asked) in enumerate(suites(shared / "cedar")):
        schema, mends = schema_file.read_text(), MENDS.get(schema_file.parent.name, {})
        for old, new in mends.items() if mended else ():
            schema = schema.replace(old, new)
        policy = {"cedar": text, "cedar-schema": schema, "applies-to": [f"suite-{n}"]}
        ledger.contracts.publish(written(ledger, producer="cedar", policies={f"suite-{n}@1.0.0": policy}), by="gov")
        for request, expected in asked:
            facts = {key: request[key] for key in ("principal", "action", "resource", "context")}
            facts["entities"] = json.loads(entities.read_text())
            found = ledger.contracts.authorize("caller", f"suite-{n}", "anything", cedar=facts)
            assert found.outcome == ("Indeterminate" if mends and not mended else expected), (request, found.text)
            answers[found.outcome] += 1
    assert (answers.total(), answers["Indeterminate"]) == (82, 0 if mended else 12)
