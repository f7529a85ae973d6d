import hashlib
import hmac
import json
import random
import re
from base64 import b64decode

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from support import ACT, purpose, readings, records
from support.remembering import actor, ask, says
from support.tampering import ACTING, Victim, fill
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app
from rightful.provenance.bundles import file as bundles
from rightful.provenance.bundles.form import FORM


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    """A folder with an approved call's bundle, with its chain, and an anchor."""
    folder = tmp_path_factory.mktemp("approved")
    (folder / "gate.yaml").write_text("tools: {look: allow, pay: {mode: ask}}")
    with Ledger(folder / "store") as ledger:
        gate = ledger.gate(folder / "gate.yaml", create=True)
        ledger.approvals.enrol("lead")
        gate.decide("look", {"at": "a neighbour's file"})
        ledger.approvals.approve(gate.decide("pay", {"amount": 5}).id, by="lead")
        allowed = gate.decide("pay", {"amount": 5})
        ledger.run(purpose(actions={"go": ACT}), readings(4242.5), entity="neighbour")
        ledger.anchor(folder / "anchor.json")
        ledger.bundle(allowed.id, folder / "call.json", chain=True)
    return folder


def signed_by(key, signature, message):
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), message)


def test_the_manual_is_enough_to_verify_a_bundle(approved):
    data = (approved / "call.json").read_bytes()
    bundle, anchor = json.loads(data), json.loads((approved / "anchor.json").read_bytes())
    signed_by(bundle["public_key"], bundle["signature"], b"rightful bundle 1\n" + data[144:])
    digests = {}
    for chain in bundle["chains"]:
        headers = [b64decode(each) for each in chain]
        hashes = [hashlib.sha256(each).digest() for each in headers]
        assert [each[33:65] for each in headers[1:]] == hashes[:-1]
        _, sequence, head = anchor["streams"][str(int.from_bytes(headers[0][:8]))]
        covered = [int.from_bytes(each[8:16]) for each in headers].index(sequence)
        assert hashes[covered].hex() == head
        digests |= {each[65:81].hex(): each[113:145] for each in headers[: covered + 1]}
    for run, lines in bundle["records"].items():
        secret, result = bundle["results"][run]
        assert hmac.digest(bytes.fromhex(secret), result.encode(), "sha256") == digests[run]
        assert set(lines) <= set(result.split("\n")[1:])
    lines = {f"urn:rightful:{r}/{x[1 : x.index('>')]}": x for r, each in bundle["records"].items() for x in each}

    def text(line, term):
        return json.loads(re.search(term + r' ("(\\.|[^"\\])*")', line)[1])

    (approval,) = [line for line in lines.values() if " a core:Approval," in line]
    key = text(lines[re.search("prov:wasAttributedTo <(.*?)>", approval)[1]], "core:publicKey")
    signed_by(
        key, text(approval, "core:signature"), f"rightful approval 1\n{text(approval, 'core:statement')}".encode()
    )
    assert text(lines[bundle["decision"]], "gate:outcome") == "allow"
    assert any(" a gate:GatePolicy," in line for line in lines.values())
    assert b"neighbour" not in data and b"4242.5" not in data


def test_verifying_needs_no_store_and_prints_the_explanation(approved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = str(approved / "call.json")
    printed = CliRunner().invoke(app, ["verify", file, "--anchor", str(approved / "anchor.json")]).output
    assert re.search(r"(?s)allow .*pay .*Signed: \S+ approved by lead.*anchor covers.*--signer", printed)
    told = json.loads(CliRunner().invoke(app, ["verify", file, "--json"]).output)
    assert (told["ok"], told["anchored"], len(told["unproved"])) == (True, False, 3)
    assert len(Ledger.verify_bundle(file, signer=told["public_key"]).unproved) == 2
    with pytest.raises(BadInput, match="another key"):
        Ledger.verify_bundle(file, signer="00" * 32)
    assert not list(tmp_path.iterdir())


def test_any_change_is_caught(approved):
    data, chance = (approved / "call.json").read_bytes(), random.Random(1)
    flips = [*range(230), *chance.sample(range(len(data)), 270)]
    changed = [data[:n] + bytes([data[n] ^ 1 << chance.randrange(8)]) + data[n + 1 :] for n in flips]
    for each in [*changed, data[:-1], data + b"\n", b"", json.dumps(json.loads(data)).encode()]:
        with pytest.raises(BadInput):
            bundles.read(each, "it")


def test_an_oversized_file_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**36)
    with pytest.raises(BadInput, match="over 32 MiB"):
        Ledger.verify_bundle(tmp_path / "huge")


def swap(old, new):
    return lambda fields: json.loads(json.dumps(fields).replace(old, new))


def unchained(forge):
    return lambda fields: forge(fields | {"results": {}, "chains": []})


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (swap("gate:Judgement,", "gate:Clause,"), "not the one in its chain"),
        (lambda f: f | swap("gate:Judgement,", "gate:Clause,")({"records": f["records"]}), "not those in its chain"),
        (lambda f: f | {"chains": [f["chains"][0][:1] + f["chains"][0][2:]]}, "chain breaks"),
        (lambda f: f | {"chains": f["chains"] * 2}, "chain breaks"),
        (unchained(swap("<Clause1> a", "<Clause9> a")), "lacks .*Clause1"),
        (unchained(swap("expires", "expired")), "not by the key"),
        (unchained(swap('verdict \\"approved', 'verdict \\"denied')), "not what its approver signed"),
        (unchained(swap("a core:Approval,", "a " + "<<" * 50_000)), "not in the form"),
        (lambda f: f | {"more": ""}, "not in the form"),
        *((lambda f, key=key: f | {key: [[1]]}, "not in the form") for key in FORM),
    ],
)
def test_signing_a_forgery_does_not_make_it_a_bundle(approved, forge, words):
    fields = json.loads((approved / "call.json").read_bytes())
    del fields["signature"], fields["public_key"]
    with pytest.raises(BadInput, match=words):
        bundles.read(bundles.seal(forge(fields), Ed25519PrivateKey.generate()), "it")


def test_an_action_is_tied_to_an_anchor_across_streams(store, tmp_path, postgres):
    file = tmp_path / "action.json"
    victim = Victim(fill(store), tmp_path, postgres if isinstance(store, str) else None)
    with Ledger(store) as ledger:
        action = ledger.actions()[-1].iri
        evidence = action.transaction + "/Evidence1"
        assert ledger.bundle(action, file).retracted == []
        secret = (
            ledger.session.journal()
            .subject_by_key(ledger.session.journal().entry(action.transaction).header.subject)
            .secret
        )
        assert secret.hex() not in file.read_text() and "alg:Context," not in file.read_text()
        with pytest.raises(BadInput, match="no chain"):
            Ledger.verify_bundle(file, anchor=victim.anchor)
        ledger.retract(evidence, "Misread")
        ledger.bundle(action, file, chain=True)
        held = Ledger.verify_bundle(file, anchor=victim.anchor)
        assert held.anchored and held.explanation == list(ledger.why(action).lines())
        assert held.retracted == [f"{action.transaction[:10]}/Evidence1: Misread"] and "later than" in held.unproved[1]
        assert "?x > 0" in held.turtle()
        ledger.run(ACTING, readings(3), entity="g")
        ledger.bundle(None, file, chain=True)
        assert "does not cover" in Ledger.verify_bundle(file, anchor=victim.anchor).findings[0]
    lied = [e._replace(body=e.body._replace(turtle=e.body.turtle.replace('"f"', '"h"'))) for e in victim.entries]
    with Ledger(victim.forged(lied)) as forged:
        forged.bundle(action, file, chain=True)
    assert "was rewritten" in Ledger.verify_bundle(file, anchor=victim.anchor).findings[0]


def test_a_contracts_decision_carries_its_signed_grant_and_what_was_revoked_since(ledger, tmp_path):
    ledger.demo("protected-endpoint")
    (allowed,) = [each.iri for each in records(ledger, "Decision") if each["con:outcome"] == "Allow"]
    by = "protected-endpoint-governance"
    ledger.approvals.enrol(by, roles=["publisher", "binder"])
    ledger.contracts.mark("policy:current-explicit-admin-authorization@5.0.0", "revoked", "Too wide", by=by)
    ledger.contracts.withdraw("repository-change-adapter@7.2", "Retired", by=by)
    made = ledger.bundle(allowed, tmp_path / "it.json")
    assert any(each.startswith(f"grant by {by}") for each in made.signatures)
    assert {each.partition(": ")[2] for each in made.retracted} == {
        "The change window has closed.",
        "Too wide",
        "Retired",
    }


def test_a_memorys_decision_carries_its_claim(ledger, tmp_path):
    ask(actor(ledger), says())
    made = ledger.bundle(None, tmp_path / "it.json")
    assert made.decision.endswith("/Reply1") and "mem:Belief," in made.turtle()
