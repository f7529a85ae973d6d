"""What the server signs for a token's holder says so, wherever it is shown."""

import getpass
import json
import re

import pytest
from support.served import bearer, client, policy

from rightful import BadInput, Ledger
from rightful.core.iris import Iri
from rightful.provenance.approvals.answers import Answer


@pytest.fixture
def gate(ledger, tmp_path):
    ledger.approvals.enrol("lead")
    return ledger.gate(policy(tmp_path), create=True)


@pytest.fixture
def web(ledger, gate):
    with client(ledger) as opened:
        yield opened


@pytest.fixture
def secret(ledger):
    ledger.tokens.create("lead", "approver")
    return ledger.tokens.create("lead", "approver")


def words_for(ledger):
    return f"signed by the server for the holder of token {Iri(ledger.tokens.list()[-1].id).short}"


def test_why_and_a_bundle_name_the_token_that_approved_a_call(ledger, gate, web, secret, tmp_path):
    answer = {"request": gate.decide("close_account", {}).request, "verdict": "approve"}
    approval = web.post("/api/approvals", json=answer, headers=bearer(secret)).json()["approval"]
    allowed = gate.decide("close_account", {})
    assert words_for(ledger) in str(ledger.why(approval))
    assert words_for(ledger) in str(ledger.why(allowed.id))
    assert words_for(ledger) in web.get(f"/why/{Iri(approval).short}").text
    facts = web.get("/api/why", params={"id": approval}).json()["facts"]
    assert facts["core:viaToken"] == json.loads(facts["core:statement"])["token"] == ledger.tokens.list()[-1].id

    ledger.bundle(allowed.id, tmp_path / "bundle.json")
    (signature,) = Ledger.verify_bundle(tmp_path / "bundle.json").signatures
    assert words_for(ledger) in signature
    assert secret not in ledger.export()
    assert ledger.replay().ok


@pytest.mark.parametrize("verdict", ["approve", "deny"])
def test_the_explorer_names_the_token_of_its_session(ledger, web, secret, verdict):
    ledger.demo("sales-support")
    (request,) = ledger.approvals.list()
    del web.headers["Authorization"]
    web.post("/sign-in", data={"token": secret})
    field, csrf = re.search(r'type="hidden" name="(\w*csrf\w*)" value="([^"]+)"', web.get("/approvals").text).groups()
    page = web.post("/approvals", data={field: csrf, "id": request.id, "verdict": verdict, "reason": "Checked"})
    assert words_for(ledger) in page.text


def test_the_admins_token_is_named_though_it_has_no_id(ledger, gate, web):
    ledger.approvals.enrol(getpass.getuser())
    answer = {"request": gate.decide("close_account", {}).request, "verdict": "deny"}
    approval = web.post("/api/approvals", json=answer).json()["approval"]
    assert "signed by the server for the holder of its admin token" in str(ledger.why(approval))


def test_the_token_cannot_be_taken_out_of_what_was_signed(ledger, gate):
    request = gate.decide("close_account", {}).request
    signed = ledger.approvals.sign(request, approve=True, by="lead", token="admin")
    stripped = signed.statement.replace('"token":"admin",', "")
    with pytest.raises(BadInput, match="not signed"):
        ledger.approvals.submit(Answer(stripped, signed.signature))


def test_a_person_with_their_own_key_signs_no_token(ledger, gate):
    given = ledger.approvals.approve(gate.decide("close_account", {}).request, by="lead")
    told = ledger.why(given.approval)
    assert "token" not in json.loads(told.facts["core:statement"])
    assert "server" not in str(told)
