from support import records


def test_why_gives_the_latest_decision_with_the_revocation_behind_it(ledger):
    ledger.demo("protected-endpoint")
    told = ledger.why()
    assert told.text.startswith("Deny(REVOKED_GRANT), maintenance-agent-17")
    assert {"grant", "revocation", "artifact", "contract", "issuance", "binding"} <= {e.label for e in told.walk()}


def test_every_record_of_the_module_can_be_asked_about(ledger):
    ledger.demo("protected-endpoint")
    for record in {each.type: each for each in records(ledger) if each.type.startswith("con:")}.values():
        assert ledger.why(record.iri, complete=True).id == record.iri
