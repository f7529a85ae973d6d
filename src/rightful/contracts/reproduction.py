"""The three levels at which a contract can be reproduced. Each is reported alone, and none runs a provider."""

import json
from dataclasses import dataclass

from rightful.contracts import binding, decisions, issuance
from rightful.contracts.grants import Cut
from rightful.contracts.identity import content_of, identity, short
from rightful.contracts.requests import Request
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.command import stored_revision
from rightful.ledger.revisions import REVISIONS
from rightful.ledger.view import View


@dataclass(frozen=True)
class Level:
    """`checked` says what was compared."""

    ok: bool
    checked: str
    differences: list[str]


def semantic(view: View, contract: Record) -> Level:
    receipt = view.record(contract["con:receipt"])
    if not _decided_by_todays_logic(view, receipt):
        return Level(True, "nothing: another revision of the logic resolved the task, so it is taken as stored", [])
    again = issuance.resolve_again(view, receipt)
    pairs = {"R_id": (again.core, receipt), "K_id": (again.contract, contract)}
    found = [f"{name} differs." for name, (value, was) in pairs.items() if identity(value) != was["con:identity"]]
    return Level(not found, f"R_id and K_id, by resolving the task again on snapshot {receipt['con:snapshot']}", found)


def decision(view: View, contract: Record) -> Level:
    issued = issuance.issuances_of(view, contract)
    recorded = decisions.decisions_of(view, contract)
    made = [record for record in recorded if _decided_by_todays_logic(view, record)]
    found = [f"The issuance {short(e['con:identity'])} does not verify." for e in issued if not _verifies(e, contract)]
    for each in made:
        again, _ = decisions.executable(_case(view, contract, each))
        if identity(again) != each["con:identity"]:
            keys = [key for key, value in content_of(each).items() if again.get(key) != value] or ["identity"]
            found.append(f"The decision {each.iri.short} differs in its {', '.join(keys)}.")
    checked = (
        f"{counted(len(issued), 'issuance')} by signature, and {counted(len(made), 'decision')} from the recorded cuts"
    )
    if as_stored := len(recorded) - len(made):
        checked += f"; {as_stored:,} that another revision of the logic decided, taken as stored"
    return Level(not found, checked, found)


def operational(view: View, contract: Record) -> Level:
    bindings = binding.bindings_of(view, contract)
    drifts = [(each, binding.drift(each, binding.standing_of(view, [each]))) for each in bindings]
    found = [f"The binding {short(each['con:identity'])}: {drift.text}" for each, drift in drifts if drift]
    checked = f"the registered provider and environment of {counted(len(bindings), 'binding')}; nothing is run again"
    return Level(not found, checked, found)


def _decided_by_todays_logic(view: View, record: Record) -> bool:
    assert view.journal
    entry = view.journal.entry(record.iri.transaction)
    assert entry
    return stored_revision(entry.body) == REVISIONS["contracts"]


def _verifies(issued: Record, contract: Record) -> bool:
    content = content_of(issued)
    named = (identity(content), content["contract"]) == (issued["con:identity"], contract["con:identity"])
    return named and issuance.well_signed(content)


def _case(view: View, contract: Record, made: Record) -> decisions.Case:
    def cut(iri: Iri) -> Cut:
        return Cut(content_of(view.record(iri)), view.records(view.record(iri).grounds))

    request = Request(**json.loads(made["con:request"]))
    bound = view.records(made.all("con:binding")), view.records(made.all("con:standing"))
    realised = binding.Realisation(binding.needed_for(view, contract, request.action), *bound)
    issued = view.record(made["con:issuance"]) if made.get("con:issuance") else None
    cuts = cut(made["con:authorityCut"]), cut(made["con:policyCut"])
    environment = made["con:environmentName"]
    now = made["prov:generatedAtTime"]
    return decisions.Case(request, made["con:request"], now, *cuts, contract, issued, environment, realised)
