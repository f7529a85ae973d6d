"""The terms of contracts and grants, and the text of the policies, constraints and criteria that a decision read."""

from collections.abc import Iterator, Sequence

from rightful.contracts import records
from rightful.contracts.catalogue.snapshot import artifact_in
from rightful.contracts.identity import content_of
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger.declarations.as_text import as_text
from rightful.ledger.view import View
from rightful.provenance.rules import RuleText

_KINDS_OF_RULE = ("policy:", "constraint:", "success:")


def rules_of(view: View, cone: Sequence[Record]) -> Iterator[RuleText]:
    """Yield the text of each of these records that permits, forbids or measures something."""
    for record in cone:
        match record:
            case records.Contract():
                yield _terms_of_contract(record)
            case records.Grant():
                yield _terms_of_grant(record)
            case records.Listing() if record.reference.startswith(_KINDS_OF_RULE):
                text = as_text(artifact_in(view, record), without=("evidence",))
                yield RuleText("the catalogue", record.reference, text)


def _terms_of_contract(contract: records.Contract) -> RuleText:
    content = content_of(contract)
    obligations = content["obligations"]
    lines = [f"actions: {_listed(obligations['actions'])}", f"resources: {_listed(obligations['resources'])}"]
    if content["exclusions"]:
        lines.append(f"excludes: {_listed(content['exclusions'])}")
    for part in content.get("parts", ()):
        lines.append(f"one part: {_listed(part['actions'])} on {_listed(part['resources'])}")
    return RuleText(f"the task {content['task']['id']}", f"contract {contract.iri.short}", "\n".join(lines))


def _terms_of_grant(grant: records.Grant) -> RuleText:
    lines = [
        f"holder: {grant.holder}",
        f"actions: {_listed(grant.actions)}",
        f"resources: {_listed(grant.resources)}",
        f"until: {show_time(grant.valid_until)}",
    ]
    return RuleText("the grants", f"grant {grant.iri.short}", "\n".join(lines))


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"
