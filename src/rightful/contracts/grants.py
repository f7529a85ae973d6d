"""Grants, and AuthorityCut(t). A delegation only narrows, and is good only while every grant above it is.

A revocation is one record on one grant. Each decision walks its chains afresh, which is how it reaches delegates.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from rightful.contracts import commands, issuance, records, state
from rightful.contracts.artifacts import matches, matches_any
from rightful.contracts.contents import AuthorityCutContent, ChainLink, GrantContent
from rightful.contracts.identity import content_of, find_identified, identity_fields, mint_identified, short
from rightful.contracts.requests import Allow, Deny, Request
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.times import timestamp
from rightful.ledger import signing
from rightful.ledger.reasons import checked_name
from rightful.ledger.records import Approver
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import has_expired

GRANTOR = "grantor"
DELEGATOR = "delegator"
OVERRIDER = "overrider"
SCHEMA = "rightful.grant/1"
CUT_SCHEMA = "rightful.authority-cut/1"
MAX_DELEGATIONS = 8


def require(source: state.Reader, text: str) -> records.Grant:
    """Find the grant whose identity is or starts with some digits. Raise BadInput if none does."""
    if found := find_identified(source, text, records.Grant, subject=state.AUTHORITY):
        return found
    raise BadInput("unknown-id", f"No grant has an identity that starts with {text!r}. Give four or more digits.")


def _chain(source: state.Reader, grant: records.Grant) -> list[records.Grant]:
    """List a grant, the one from which it was delegated, and so on up to the root."""
    chain = [grant]
    while grant.parent:
        grant = source.record(grant.parent)
        chain.append(grant)
    return chain


def chain_links(source: state.Reader, grant: records.Grant) -> list[ChainLink]:
    """State a grant and each above it, as they stand now."""
    links = []
    for link in _chain(source, grant):
        is_revoked = state.revocation(source, link) is not None
        links.append(ChainLink(id=link.identity, grant=content_of(link), revoked=is_revoked))
    return links


def lapse(chain: list[ChainLink], now: datetime) -> Deny | None:
    """Say why a chain gives no authority at a time, or return None if it does give it."""
    # Revocations come first, as one binds whatever the clock says.
    for link in chain:
        if link["revoked"]:
            return Deny("REVOKED_GRANT", f"{_naming(link)} is revoked.")
    for link in chain:
        until = link["grant"]["validity"]["until"]
        if has_expired(datetime.fromisoformat(until), now):
            return Deny("EXPIRED_GRANT", f"{_naming(link)} expired at {until}.")
        if now < _start_of(link):
            return Deny("NO_GRANT", f"{_naming(link)} had not yet been made.")
    return None


def _naming(link: ChainLink) -> str:
    """Name a link as its signer knows it: as a grant, or as an override."""
    kind = "override" if "emergency" in link["grant"] else "grant"
    return f"The {kind} {short(link['id'])}"


def _start_of(link: ChainLink) -> datetime:
    return datetime.fromisoformat(link["grant"]["validity"]["from"])


# Granting


def grant(transaction: Transaction[commands.MakeGrantContent]) -> None:
    """Record a grant. A root grant is signed by a grantor, and a delegation by the holder of its parent."""
    content = transaction.command.content
    parent = None
    role = GRANTOR
    if content["parent"] is not None:
        parent = require(transaction, content["parent"])
        role = DELEGATOR
    signer = signing.signer(transaction, role)

    actions = sorted({checked_name("action", action) for action in content["actions"]})
    resources = sorted({checked_name("resource", resource) for resource in content["resources"]})
    if not actions or not resources:
        raise BadInput("empty-scope", "A grant needs an action and a resource. A final * stands for anything.")
    if not 0 <= content["delegations"] <= MAX_DELEGATIONS:
        raise BadInput("bad-depth", f"A grant can be handed down 0 to {MAX_DELEGATIONS} times.")
    valid_until = _end_of_grant(transaction, parent)
    if parent:
        _check_may_delegate(transaction, parent)
        _check_narrows(parent, actions=actions, resources=resources, valid_until=valid_until)

    stated: GrantContent = {
        "schema": SCHEMA,
        "holder": checked_name("principal", content["holder"]),
        "actions": actions,
        "resources": resources,
        "validity": {"from": timestamp(transaction.received), "until": timestamp(valid_until)},
        "delegations": content["delegations"],
        "parent": parent.identity if parent else None,
        "by": content["by"],
    }
    if contract := _contract_of_grant(transaction, parent):
        stated["contract"] = contract
    record_grant(transaction, stated, signer=signer, parent=parent)


def _contract_of_grant(transaction: Transaction[commands.MakeGrantContent], parent: records.Grant | None) -> str | None:
    """Return the K_id to which a new grant is tied, if any. A delegation keeps its parent's."""
    inherited = content_of(parent).get("contract") if parent else None
    named = transaction.command.content.get("contract")
    if named is None:
        return inherited
    contract = issuance.require(transaction, named).identity
    if inherited and inherited != contract:
        raise _wider_delegation(f"the grant holds only under the contract {short(inherited)}")
    return contract


def record_grant(
    transaction: Transaction, stated: GrantContent, *, signer: Approver, parent: records.Grant | None
) -> records.Grant | None:
    """Write a grant that has been checked. Return None if the very same one is there already."""
    fields = identity_fields(stated)
    if find_identified(transaction, fields["identity"], records.Grant, subject=state.AUTHORITY):
        return None
    record = records.Grant(
        **fields,
        holder=stated["holder"],
        actions=tuple(stated["actions"]),
        resources=tuple(stated["resources"]),
        valid_until=datetime.fromisoformat(stated["validity"]["until"]),
        delegations=stated["delegations"],
        emergency=stated.get("emergency"),
        parent=parent.iri if parent else None,
        was_derived_from=(parent.iri,) if parent else (),
        by=signer.name,
        was_attributed_to=signer.iri,
        generated_at_time=transaction.received,
    )
    state.add_grant(transaction, mint_identified(transaction, record))
    return record


def _end_of_grant(transaction: Transaction[commands.MakeGrantContent], parent: records.Grant | None) -> datetime:
    seconds = transaction.command.content["seconds"]
    if seconds is not None:
        return transaction.received + timedelta(seconds=seconds)
    assert parent, "only a delegation may leave out its lifetime"
    return parent.valid_until


def _check_may_delegate(transaction: Transaction[commands.MakeGrantContent], parent: records.Grant) -> None:
    """Raise BadInput unless the signer holds the parent, which is in force and can be handed down this far."""
    content = transaction.command.content
    if content["by"] != parent.holder:
        raise BadInput("not-holder", f"Only its holder, {parent.holder}, can delegate this grant.")
    if denial := lapse(chain_links(transaction, parent), transaction.received):
        raise BadInput("lapsed-grant", denial.text)
    if parent.delegations == 0:
        raise _wider_delegation("this grant cannot be delegated")
    if content["delegations"] >= parent.delegations:
        raise _wider_delegation(f"this grant allows {parent.delegations - 1} more at most")


def _check_narrows(parent: records.Grant, *, actions: list[str], resources: list[str], valid_until: datetime) -> None:
    """Raise BadInput if a delegation would cover more than its parent, or last longer."""
    uncovered = [action for action in actions if not within(action, parent.actions)]
    uncovered += [resource for resource in resources if not within(resource, parent.resources)]
    if uncovered:
        raise _wider_delegation(f"the grant does not cover {uncovered[0]}")
    if valid_until > parent.valid_until:
        raise _wider_delegation(f"the grant ends {content_of(parent)['validity']['until']}")


def _wider_delegation(why: str) -> BadInput:
    return BadInput("wider-delegation", f"A delegation only narrows: {why}.")


def within(pattern: str, scope: Iterable[str]) -> bool:
    """Say whether one pattern of a scope covers all that this pattern does."""
    if pattern.endswith("*"):
        return any(wider.endswith("*") and matches(wider, pattern[:-1]) for wider in scope)
    return matches_any(scope, pattern)


# Revoking


def revoke(transaction: Transaction[commands.RevokeGrantContent]) -> None:
    """Record a grant's revocation, which is final."""
    content = transaction.command.content
    target = require(transaction, content["grant"])
    signer = signing.signer(transaction, revoking_role(transaction, target, content["by"]))
    if state.revocation(transaction, target):
        return
    revocation = records.Revocation(
        ends=target.iri,
        description=content["text"],
        by=signer.name,
        was_attributed_to=signer.iri,
        generated_at_time=transaction.received,
    )
    state.set_revocation(transaction, target, transaction.mint(revocation))


def revoking_role(source: state.Reader, target: records.Grant, name: str) -> str:
    """Name the role that somebody needs in order to revoke a grant.

    A grantor may revoke any grant, an overrider any override, and a delegator what they handed down, at any depth.
    """
    if target.emergency and not signing.holder(source, name, GRANTOR):
        return OVERRIDER
    handed_it_down = any(above.holder == name for above in _chain(source, target)[1:])
    if handed_it_down and not signing.holder(source, name, GRANTOR):
        return DELEGATOR
    return GRANTOR


# Deciding


@dataclass(frozen=True)
class AuthorityCut:
    """The grants that bear on a request at one moment."""

    content: AuthorityCutContent
    grounds: list[Record]
    """The grants and the revocations from which the content was read."""


def authority_cut(source: state.Reader, request: Request, contract: records.Contract | None = None) -> AuthorityCut:
    """Read the principal's grants that cover a request, lapsed or not, each with the chain above it.

    `contract` is the one under which the request is made. A grant that is tied to a contract covers no other request.
    """
    chains = []
    grants = {}
    for held in state.grants_held(source, request.principal):
        if _covers(held, request, contract):
            chains.append(chain_links(source, held))
            for link in _chain(source, held):
                grants[link.iri] = link
    grounds: list[Record] = list(grants.values())
    for link in grants.values():
        if revocation := state.revocation(source, link):
            grounds.append(revocation)
    return AuthorityCut({"schema": CUT_SCHEMA, "principal": request.principal, "chains": chains}, grounds)


def _covers(held: records.Grant, request: Request, contract: records.Contract | None) -> bool:
    if not (matches_any(held.actions, request.action) and matches_any(held.resources, request.resource)):
        return False
    tied_to = content_of(held).get("contract")
    return tied_to is None or (contract is not None and contract.identity == tied_to)


def granted(cut: AuthorityCut, request: Request, now: datetime) -> Allow | Deny:
    """Say whether the grants allow a request. One good chain is enough. With none, the latest gives the reason."""
    denial = Deny("NO_GRANT", f"{request.principal} holds no grant for {request.action} on {request.resource}.")
    for chain in sorted(cut.content["chains"], key=lambda chain: _start_of(chain[0])):
        if lapsed := lapse(chain, now):
            denial = lapsed
        # An override never passes for an ordinary grant, or its use would not be listed.
        elif "emergency" not in chain[0]["grant"]:
            return Allow("GRANTED", f"The grant {short(chain[0]['id'])} covers it.")
    return denial
