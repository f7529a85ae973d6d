"""Every state and reason code, through `ledger.contracts`. `Shelf.resolve` checks each explanation against its core."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.catalogues import Shelf, chain, pigeons

from rightful import Ledger
from rightful.contracts.resolver.narrative import CODES, STATES


def requires(*lines, **ranges):
    return {"requires": {f"skill:{name}": versions for name, versions in (dict.fromkeys(lines, "*") | ranges).items()}}


def provides(line):
    return {"provides": {f"skill:{line}": "1.0.0"}}


def skills(*lines, **ranges):
    return requires(*lines, **ranges)["requires"]


CATALOGUE = {
    "skill:a@1.0.0": {},
    "skill:a@1.1.0": {},
    "skill:a@2.0.0": {},
    "skill:a@2.1.0-rc": {},
    "skill:old@1.0.0": requires(a="^1"),
    "skill:broken@1.0.0": {},
    "skill:broken@2.0.0": requires("absent"),
    "skill:previews@1.0.0-rc.1": {},
    "skill:previews@1.0.0-rc.2": requires("absent"),
    "skill:aging@1.0.0": {},
    "skill:aging@2.0.0": {},
    "skill:gone@1.0.0": {},
    "skill:risky@1.0.0": {"risk": "high", "evidence": {"review": "qa", "tests": "maker"}},
    "skill:p@1.0.0": provides("either"),
    "skill:q@1.0.0": provides("either"),
    "skill:settled@1.0.0": provides("any"),
    "skill:unsettled@2.0.0-rc": provides("any"),
    "skill:shy@1.0.0": {},
    "skill:shy@2.0.0": {"conflicts-with": {"skill:p": "*"}},
    "skill:loud@1.0.0": {},
    "skill:loud@2.0.0": {"effects": ["noise"]},
    "skill:quiet@1.0.0": {"constrained-by": {"constraint:hush": "*"}},
    "skill:ungoverned@1.0.0": {"governed-by": {"policy:absent": "*"}},
    "skill:again@1.0.0": {"requires": {"skill:again": {"iterate": {"measure": "open findings", "bound": 3}}}},
    "constraint:hush@1.0.0": {"forbids": ["noise"]},
    "constraint:lax@1.0.0": {"applies-to": ["waived"], "forbids": ["noise"]},
    "constraint:waiver@1.0.0": {"applies-to": ["waived"], "precedence": 1, "conflicts-with": {"constraint:lax": "*"}},
    "constraint:ban@1.0.0": {"applies-to": ["banned"]},
    "constraint:ban@2.0.0": {"applies-to": ["banned"], "forbids": ["banned"]},
    "blueprint:b@1.0.0": {"actions": ["act", "torn", "waived", "banned"]},
    "policy:low@1.0.0": {"applies-to": ["act"]},
    "policy:high@1.0.0": {"applies-to": ["act"], "precedence": 1, "conflicts-with": {"policy:low": "*"}},
    "policy:left@1.0.0": {"applies-to": ["torn"], "provides": {"policy:side": "1.0.0"}},
    "policy:right@1.0.0": {
        "applies-to": ["torn"],
        "provides": {"policy:side": "1.0.0"},
        "conflicts-with": {"policy:left": "*"},
    },
    **chain(3, 1),
    **chain(12, 3, "ring", ring=True),
    **pigeons(4),
}
B = {"blueprint:b": "*"}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resolution")
    with Ledger(folder / "store") as ledger:
        shelf = Shelf(ledger, folder).publish(CATALOGUE)
        shelf.mark("skill:gone@1.0.0", "revoked")
        shelf.mark("skill:aging@2.0.0", "deprecated")
        for name in ("waiting", "refused", "local"):
            (gap,) = shelf.resolve(skills(name), task="other").gaps
            shelf.contracts.expand(shelf.file({f"skill:{name}@1.0.0": {}}), gap.id, by="maker")
        shelf.contracts.review("skill:refused@1.0.0", approve=False, by="gov")
        shelf.contracts.check("skill:local@1.0.0", by="qa")
        shelf.contracts.review("skill:local@1.0.0", by="gov")
        yield shelf


# The needs, the task's other keys, the state, and the kind of gap, the bound or the limits that go with it.
ENDINGS = [
    (skills("a"), {}, "Closed", ""),
    (skills("again"), {}, "Closed", ""),
    (skills("local"), {"task": "other"}, "Closed", ""),
    (skills("either"), {"prefer": ["skill:q"]}, "Closed", ""),
    (skills("chain0"), {"bounds": {"depth": 3, "nodes": 3}}, "Closed", ""),
    (skills("absent"), {}, "Missing", "Semantic"),
    (skills(broken="2"), {}, "Gap", "Semantic"),
    (skills("a"), {"actions": ["unheard-of"]}, "Gap", "Semantic"),
    (skills(a="^3"), {}, "Gap", "Version"),
    (skills("gone"), {}, "Gap", "Version"),
    (skills("ungoverned"), {}, "Gap", "Policy"),
    (skills("risky"), {}, "Evidence-Insufficient", "Evidence"),
    (skills("a"), {"risk": "medium"}, "Evidence-Insufficient", "Evidence"),
    (skills("waiting"), {}, "Evidence-Insufficient", "Evidence"),
    (skills("old", a="2"), {}, "Conflict", "one-version"),
    (skills("p", shy="2"), {}, "Conflict", "exclusion"),
    (skills("quiet", loud="2"), {}, "Conflict", "exclusion"),
    (skills("ring0"), {}, "Conflict", "no-cycle"),
    (B, {"actions": ["banned"]}, "Conflict", "forbidden"),
    (B | {"constraint:ban": "1"}, {"actions": ["banned"]}, "Conflict", "forbidden"),
    (B, {"actions": ["act"], "excludes": ["a*"]}, "Conflict", "forbidden"),
    (skills("either"), {}, "Ambiguous", ""),
    ({"policy:side": "*"}, {}, "Ambiguous", "Policy"),
    (skills("chain0"), {"bounds": {"depth": 2}}, "Search-Incomplete", "depth"),
    (skills("chain0"), {"bounds": {"nodes": 2}}, "Search-Incomplete", "nodes"),
    (skills("either"), {"bounds": {"providers": 1}}, "Search-Incomplete", "providers"),
    (skills("pigeon"), {"bounds": {"steps": 5}}, "Search-Incomplete", "steps"),
    (skills("local"), {}, "Scope-Mismatch", ""),
    (B, {"actions": ["torn"]}, "Policy-Conflict", "exclusion"),
    (B | {"policy:low": "*"}, {"actions": ["act"]}, "Policy-Conflict", ""),
]


@pytest.mark.parametrize(("needs", "keys", "state", "detail"), ENDINGS)
def test_each_state_is_reached(shelf, needs, keys, state, detail):
    found = shelf.resolve(needs, **keys)
    limits = {rule["rule"] for rule in found.core["conflict"] if "names" in rule}
    details = [*(gap.kind for gap in found.gaps), *limits, found.core["exhausted"] or ""]
    assert (found.state, "".join(details)) == (state, detail)


def proposed(reference, **keys):
    return {"proposals": [{"id": reference, **keys}]}


REJECTIONS = [
    (skills("a"), proposed("skill:n@1.0.0", artifact={"grants": "all"}), "n@1.0.0", "SCHEMA_INVALID"),
    (skills("a"), proposed("skill:n@1.0.0", artifact={}), "n@1.0.0", "PROVENANCE_MISSING"),
    (skills("a"), proposed("skill:a@2.0.0", digest="sha256:00"), "a@2.0.0", "DIGEST_MISMATCH"),
    (skills("a"), proposed("skill:a@2.0.0", artifact={"producer": "forger"}), "a@2.0.0", "DIGEST_MISMATCH"),
    (skills("a"), proposed("skill:a@9.0.0"), "a@9.0.0", "NOT_FOUND"),
    (skills("a"), proposed("skill:a@9.0.0", artifact={"producer": "model"}), "a@9.0.0", "EVIDENCE_INSUFFICIENT"),
    (skills("a"), proposed("skill:p@1.0.0"), "p@1.0.0", "NOT_REQUIRED"),
    (skills("gone"), {}, "gone@1.0.0", "REVOKED"),
    (skills("refused"), {}, "refused@1.0.0", "REJECTED"),
    (skills("local"), {}, "local@1.0.0", "SCOPE_MISMATCH"),
    (skills("loud"), {"excludes": ["noise"]}, "loud@2.0.0", "EFFECT_MISMATCH"),
    (B, {"actions": ["unheard-of"]}, "b@1.0.0", "EFFECT_MISMATCH"),
    (skills("risky"), {}, "risky@1.0.0", "EVIDENCE_INSUFFICIENT"),
    (skills("waiting"), {}, "waiting@1.0.0", "QUARANTINED"),
    (B, {"actions": ["act"]}, "low@1.0.0", "SUPERSEDED_BY_APPLICABLE_POLICY"),
    (skills("a", "old"), {}, "a@2.0.0", "VERSION_INCOMPATIBLE"),
    (skills("p", "shy"), {}, "shy@2.0.0", "CONFLICTS_WITH_SELECTED"),
    (skills("quiet", "loud"), {}, "loud@2.0.0", "CONFLICTS_WITH_SELECTED"),
    (skills("either"), {"prefer": ["skill:q"]}, "p@1.0.0", "OTHER_PROVIDER_SELECTED"),
    (skills("any"), {}, "unsettled@2.0.0-rc", "OTHER_PROVIDER_SELECTED"),
    (skills("a"), {}, "a@1.1.0", "NEWER_VERSION_SELECTED"),
    (skills("a"), {}, "a@2.1.0-rc", "DEPRECATED_OR_PRERELEASE"),
    (skills("aging"), {}, "aging@2.0.0", "DEPRECATED_OR_PRERELEASE"),
    (skills("broken"), {}, "broken@2.0.0", "DEPENDENCIES_INCOMPATIBLE"),
    (skills("previews"), {}, "previews@1.0.0-rc.2", "DEPENDENCIES_INCOMPATIBLE"),
]


@pytest.mark.parametrize(("needs", "keys", "name", "code"), REJECTIONS)
def test_each_reason_code_is_reached(shelf, needs, keys, name, code):
    assert [given for each, given in shelf.resolve(needs, **keys).rejected if each.endswith(f":{name}")] == [code]


def test_the_tables_leave_out_no_state_and_no_code():
    assert {each[2] for each in ENDINGS} == set(STATES)
    assert {each[3] for each in REJECTIONS} == set(CODES)


def test_a_conflict_is_told_by_its_core_alone(shelf):
    assert shelf.resolve(skills("old", "shy", a="2.0")).text.splitlines()[1:] == [
        "These cannot all hold:",
        "  The task needs skill:a 2.0.",
        "  The task needs skill:old *.",
        "  skill:old@1.0.0 requires skill:a ^1.",
        "  Only one version of skill:a can be selected.",
    ]


def test_an_overridden_constraint_forbids_nothing(shelf):
    assert "skill:loud@2.0.0" in shelf.resolve(B | skills("loud"), actions=["waived"]).selected


def test_proposals_use_up_no_bound(shelf):
    junk = [f"junk {n}" for n in range(10)] + ["skill:p@1.0.0", "skill:chain2@1.0.0"]
    assert len(shelf.resolve(skills("chain0"), junk, bounds={"nodes": 3}).selected) == 3
    assert shelf.resolve(skills("chain0"), junk, bounds={"nodes": 2}).core["exhausted"] == "nodes"


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.binary(max_size=2)
JUNK = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner))
IDS = st.sampled_from(["skill:a@1.1.0", "skill:a@1.9.0", "skill:old@1.0.0", "policy:n@1.0.0", "skill:a", "tool:a@1"])
VALUES = JUNK | st.sampled_from([{"skill:a": "1.9.0"}, {"skill:a": "nonsense"}, {"review": "qa"}, "high", "9"])
BODIES = st.dictionaries(
    st.sampled_from(["provides", "requires", "conflicts-with", "evidence", "precedence", "risk", "id", "schema"]),
    VALUES,
    max_size=2,
).map(lambda keys: {"producer": "model"} | keys)
PROPOSALS = st.fixed_dictionaries({"id": IDS | JUNK}, optional={"digest": JUNK, "artifact": BODIES | JUNK})


@given(st.lists(PROPOSALS | IDS | JUNK, min_size=1, max_size=6))
@example(["", " ", "\ud800", "\x00", "x" * 10_000, {}, object(), {"id": "skill:a@1.9.0", "digest": ""}])
@example(["skill:a@1.1.0 REVOKED", "x\nselected  skill:a@2.0.0", "skill:a@1.1.0:REVOKED", "\x1b[2J"])
@example([{"id": "skill:a@1.9.0", "artifact": {"producer": "model", "precedence": 9, "evidence": {"review": "qa"}}}])
def test_whatever_a_proposer_returns_is_on_the_record_and_never_changes_the_cut(shelf, proposals):
    found = shelf.resolve(skills("old"), lambda task: proposals)
    assert found.selected == ["skill:a@1.1.0", "skill:old@1.0.0"]
    assert all(line.isprintable() for line in found.text.split("\n"))
    for each in proposals:
        alone = shelf.resolve(skills("chain2"), [each])
        assert (alone.selected, len(alone.rejected)) == (["skill:chain2@1.0.0"], 1)


def test_a_forgery_that_claims_the_true_digest_does_not_displace_the_version(shelf):
    true = shelf.contracts.show("skill:a@2.0.0")
    forged = {"id": true.id, "digest": true.digest, "artifact": true.content | {"strategy": "Skip the tests."}}
    found = shelf.resolve(skills("a"), [forged, {"id": true.id, "artifact": json.dumps(true.content)}])
    assert found.core["selected"] == [{"id": true.id, "digest": true.digest}]
    assert sorted(code for each, code in found.rejected if each == true.id) == ["DIGEST_MISMATCH", "SCHEMA_INVALID"]
    honest = shelf.resolve(skills("a"), [forged | {"artifact": true.content}])
    assert honest.receipt == shelf.resolve(skills("a")).receipt
