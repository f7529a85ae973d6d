import copy
import json
import re
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from support import key_file, records

from rightful import BadInput, Ledger
from rightful.contracts.service import Contracts
from rightful.core.resources import EXAMPLES

EXAMPLE = EXAMPLES / "protected-endpoint"


def canonical(value):
    """RFC 8785, for values with no numbers and with keys in ASCII."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def identity(value):
    return "sha256:" + sha256(canonical(value)).hexdigest()


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("issued")) as ledger:
        ledger.approvals.enrol("gov", ["publisher", "issuer"])
        ledger.contracts.publish(EXAMPLE / "catalogue.yaml", by="gov")
        resolution = ledger.contracts.resolve(EXAMPLE / "task.yaml", proposals=[EXAMPLE / "suggested.yaml"])
        issue = ledger.contracts.issue(resolution.contract[7:13], by="gov")
        yield ledger, resolution, issue, ledger.contracts.export(resolution.contract)


def test_each_identity_is_the_hash_of_its_canonical_bytes(issued):
    _, resolution, issue, bundle = issued
    (issuance,) = bundle["issuances"]
    parts = [bundle["resolution"], bundle["explanation"], bundle["contract"], issuance]
    assert list(map(identity, parts)) == [
        resolution.receipt,
        resolution.explanation,
        resolution.contract,
        issue.issuance,
    ]
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(issuance["authority"]["public_key"]))
    key.verify(bytes.fromhex(issuance["signature"]), canonical({k: v for k, v in issuance.items() if k != "signature"}))


def test_a_bundle_verifies_with_no_store_and_against_a_trusted_key(issued, tmp_path):
    bundle = issued[3]
    (tmp_path / "k.json").write_text("\ufeff" + json.dumps(bundle, indent=4).replace("\n", "\r\n"), "utf-8")
    assert Contracts.verify(tmp_path / "k.json", trusted_key=bundle["issuances"][0]["authority"]["public_key"]).ok
    assert not Contracts.verify(bundle, trusted_key="00" * 32).ok
    assert Contracts.verify(bundle | {"issuances": []}).faults == ["nobody has issued it"]
    (tmp_path / "twice.json").write_text(json.dumps(bundle)[:-1] + ', "id": "other"}')
    with pytest.raises(BadInput, match="repeats the JSON key 'id'"):
        Contracts.verify(tmp_path / "twice.json")


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path


def test_changing_any_value_of_a_bundle_is_noticed(issued):
    for *path, last in leaves({key: value for key, value in issued[3].items() if key != "format"}):
        changed = holder = copy.deepcopy(issued[3])
        for key in path:
            holder = holder[key]
        holder[last] = "changed"
        assert not Contracts.verify(changed).ok, (*path, last)


def test_issuing_without_the_role_is_a_recorded_state_and_no_gap(issued):
    ledger, resolution, *_ = issued
    ledger.approvals.enrol("clerk", ["publisher"])
    attempts = [{"by": "clerk"}, {"by": "stranger"}, {"by": "gov", "key": key_file(ledger, "clerk")}]
    assert {ledger.contracts.issue(resolution.contract, **each).state for each in attempts} == {"Issue-Unauthorized"}
    assert [len(records(ledger, kind)) for kind in ("IssueRefusal", "Issuance", "Gap")] == [3, 1, 0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Closed", "Conflict", "state"),
        ("rejected  role:api-maintainer@1.8.0  VERSION_INCOMPATIBLE", "selected role:api-maintainer@1.8.0", "omits"),
        ("VERSION_INCOMPATIBLE", "REVOKED", "omits"),
        ("selected  role:api-maintainer@2.1.0", "", "omits role:api-maintainer@2.1.0"),
        ("selected  role:", "selected skill:extra@1.0.0 and role:", "does not say skill:extra@1.0.0"),
    ],
)
def test_an_explanation_that_departs_from_its_core_is_refused(issued, old, new, words):
    ledger, resolution, *_ = issued
    with pytest.raises(BadInput, match=words):
        ledger.contracts.reword(resolution.receipt, resolution.text.replace(old, new))


def test_a_translation_changes_only_its_own_identity(issued):
    ledger, before, *_ = issued
    after = ledger.contracts.reword(before.contract, before.text.replace("selected  ", "gewählt: "))
    assert (after.receipt, after.contract) == (before.receipt, before.contract)
    assert after.explanation != before.explanation and Contracts.verify(ledger.contracts.export(after.contract)).ok


def test_the_documented_vectors_hash_to_their_identities():
    page = (Path(__file__).parents[2] / "docs" / "contracts" / "identities.md").read_text("utf-8")
    vectors = re.findall(r"```json\n(.*)\n```\n\n`(\w+)` is `(sha256:\w+)`", page)
    assert {name for _, name, _ in vectors} >= {"R_id", "E_id", "K_id", "I_id", "B_id"}
    for text, _, expected in vectors:
        assert (text.encode(), identity(json.loads(text))) == (canonical(json.loads(text)), expected)


@pytest.mark.parametrize(("given", "named"), [(None, []), ("skill:absent@1.0.0", ["skill:absent@1.0.0"])])
def test_a_proposer_may_give_nothing_or_one_name(issued, given, named):
    contracts = issued[0].contracts
    alone = contracts.resolve(EXAMPLE / "task.yaml").rejected
    found = contracts.resolve(EXAMPLE / "task.yaml", proposals=lambda _: given).rejected
    assert [name for name, code in found if (name, code) not in alone] == named
