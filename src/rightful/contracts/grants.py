"""Grants, and AuthorityCut(t). A delegation only narrows, and is good only while every grant above it is.

A revocation is one record on one grant. Each decision walks its chains afresh, which is how it reaches delegates.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from rightful.contracts.artifacts import matches, matches_any
from rightful.contracts.identity import content_of, identified, identity, mint_identified, short
from rightful.contracts.providers import signed_by
from rightful.contracts.requests import Allow, Deny, Request
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.times import timestamp
from rightful.ledger import signing
from rightful.ledger.reasons import checked_name
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

AUTHORITY = "authority"
GRANTOR, DELEGATOR = "grantor", "delegator"
SCHEMA, CUT_SCHEMA = "rightful.grant/1", "rightful.authority-cut/1"
MAX_DELEGATIONS = 8


def require(source: Transaction | View, text: str) -> Record:
    if record := identified(source, text, "con:Grant", AUTHORITY):
        return record
    raise BadInput("unknown-id", f"No grant has an identity that starts with {text!r}. Give four or more digits.")


def chain(source: Transaction | View, grant: Record) -> list[Record]:
    """A grant, then each above it."""
    return [grant, *chain(source, source.record(grant["con:parent"]))] if grant.get("con:parent") else [grant]


def revocation(source: Transaction | View, grant: Record) -> Record | None:
    iri = source.state(AUTHORITY, f"revoked/{grant['con:identity']}").get("revocation")
    return source.record(iri) if iri else None


def held_by(source: Transaction | View, principal: str) -> list[Record]:
    return [source.record(iri) for _, iri in sorted(source.state(AUTHORITY, f"held/{principal}").items())]


def within(pattern: str, scope: Iterable[str]) -> bool:
    """Whether one pattern of a scope covers all that this pattern does."""
    if pattern.endswith("*"):
        return any(each.endswith("*") and matches(each, pattern[:-1]) for each in scope)
    return matches_any(list(scope), pattern)


def grant(run: Transaction) -> None:
    """A root grant is signed by a grantor, and a delegation by the holder of its parent."""
    content = run.command.content
    parent = require(run, content["parent"]) if content["parent"] is not None else None
    signer = signing.signer(run, DELEGATOR if parent else GRANTOR)
    scope = {key: sorted({checked_name(key[:-1], each) for each in content[key]}) for key in ("actions", "resources")}
    if not all(scope.values()):
        raise BadInput("empty-scope", "A grant needs an action and a resource. A final * stands for anything.")
    if not 0 <= content["delegations"] <= MAX_DELEGATIONS:
        raise BadInput("bad-depth", f"A grant can be handed down 0 to {MAX_DELEGATIONS} times.")
    until = (
        parent["con:validUntil"]
        if parent and content["seconds"] is None
        else run.received + timedelta(seconds=content["seconds"])
    )
    if parent:
        _check_narrows(run, parent, scope, until)
    stated = {
        "schema": SCHEMA,
        "holder": checked_name("principal", content["holder"]),
        **scope,
        "validity": {"from": timestamp(run.received), "until": timestamp(until)},
        "delegations": content["delegations"],
        "parent": parent["con:identity"] if parent else None,
        "by": content["by"],
    }
    if identified(run, identity(stated), "con:Grant", AUTHORITY):
        return
    properties = {
        "con:holder": stated["holder"],
        "con:actions": tuple(scope["actions"]),
        "con:resources": tuple(scope["resources"]),
        "con:validUntil": until,
        "con:delegations": content["delegations"],
        "con:parent": parent.iri if parent else None,
        "prov:wasDerivedFrom": parent.iri if parent else None,
    }
    record = mint_identified(run, "con:Grant", stated, properties | signed_by(run, signer))
    run.set_state(record["con:identity"], record.iri, f"held/{stated['holder']}")


def _check_narrows(run: Transaction, parent: Record, scope: Mapping[str, list[str]], until: datetime) -> None:
    content, above = run.command.content, content_of(parent)
    if content["by"] != above["holder"]:
        raise BadInput("not-holder", f"Only its holder, {above['holder']}, can delegate this grant.")
    if lapsed := lapse(links(run, parent), run.received):
        raise BadInput("lapsed-grant", lapsed.text)
    if content["delegations"] >= above["delegations"]:
        left = f"allows {above['delegations'] - 1} more at most" if above["delegations"] else "cannot be delegated"
        raise BadInput("wider-delegation", f"A delegation only narrows: this grant {left}.")
    if wider := [each for key, patterns in scope.items() for each in patterns if not within(each, above[key])]:
        raise BadInput("wider-delegation", f"A delegation only narrows: the grant does not cover {wider[0]}.")
    if until > parent["con:validUntil"]:
        raise BadInput("wider-delegation", f"A delegation only narrows: the grant ends {above['validity']['until']}.")


def revoke(run: Transaction) -> None:
    """A grantor may revoke any grant, and a delegator what they handed down, at any depth. It is final."""
    content = run.command.content
    target = require(run, content["grant"])
    signer = signing.signer(run, revoking_role(run, target, content["by"]))
    if revocation(run, target) is None:
        properties = {"con:ends": target.iri, "core:description": content["text"]}
        record = run.mint_properties("con:Revocation", properties | signed_by(run, signer))
        run.set_state("revocation", record.iri, f"revoked/{target['con:identity']}")


def revoking_role(source: Transaction | View, target: Record, name: str) -> str:
    handed_down = any(each["con:holder"] == name for each in chain(source, target)[1:])
    return DELEGATOR if handed_down and not signing.holder(source, name, GRANTOR) else GRANTOR


def links(source: Transaction | View, grant: Record) -> list[dict[str, Any]]:
    """A chain as it stands in a cut."""
    return [
        {"id": each["con:identity"], "grant": content_of(each), "revoked": revocation(source, each) is not None}
        for each in chain(source, grant)
    ]


def lapse(chained: list[dict[str, Any]], now: datetime) -> Deny | None:
    """Why a chain gives no authority at this time. A revocation binds whatever the clock says."""
    if revoked := [each for each in chained if each["revoked"]]:
        return Deny("REVOKED_GRANT", f"The grant {short(revoked[0]['id'])} is revoked.")
    for each in chained:
        name, validity = short(each["id"]), each["grant"]["validity"]
        if now >= datetime.fromisoformat(validity["until"]):
            return Deny("EXPIRED_GRANT", f"The grant {name} expired at {validity['until']}.")
        if now < datetime.fromisoformat(validity["from"]):
            return Deny("NO_GRANT", f"The grant {name} had not yet been made.")
    return None


@dataclass(frozen=True)
class Cut:
    """A snapshot: the content that its identity covers, and the records that it was read from."""

    content: dict[str, Any]
    grounds: list[Record]


def authority_cut(source: Transaction | View, request: Request) -> Cut:
    """The principal's grants that cover the request, lapsed or not, each with the chain above it."""
    covering = [
        each
        for each in held_by(source, request.principal)
        if matches_any(each.all("con:actions"), request.action)
        and matches_any(each.all("con:resources"), request.resource)
    ]
    grants = {link.iri: link for each in covering for link in chain(source, each)}
    revocations = [record for each in grants.values() if (record := revocation(source, each))]
    content = {"schema": CUT_SCHEMA, "principal": request.principal, "chains": [links(source, e) for e in covering]}
    return Cut(content, [*grants.values(), *revocations])


def granted(cut: Cut, request: Request, now: datetime) -> Allow | Deny:
    """One good chain is enough. With none, the reason is that of the latest."""
    denial = Deny("NO_GRANT", f"{request.principal} holds no grant for {request.action} on {request.resource}.")
    for chained in sorted(
        cut.content["chains"], key=lambda c: datetime.fromisoformat(c[0]["grant"]["validity"]["from"])
    ):
        if (lapsed := lapse(chained, now)) is None:
            return Allow("GRANTED", f"The grant {short(chained[0]['id'])} covers it.")
        denial = lapsed
    return denial
