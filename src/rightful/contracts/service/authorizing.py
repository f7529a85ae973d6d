"""Granting and revoking authority, deciding, and replaying a contract."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from rightful.contracts import decisions, grants, reproduction
from rightful.contracts.cedar import FACTS
from rightful.contracts.identity import content_of
from rightful.contracts.reproduction import Level
from rightful.contracts.requests import Request
from rightful.contracts.service.binding import Binding, seconds
from rightful.contracts.service.redacting import without_credentials
from rightful.core.errors import BadInput, one_of
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.ledger.clock import deciding_time, not_before
from rightful.ledger.command import Command
from rightful.ledger.reasons import checked_name, checked_reason
from rightful.ledger.session import user

MAX_REQUEST_BYTES = 4 * 2**20
MAX_NESTING = 32


@dataclass(frozen=True)
class Grant:
    """`status` is `ACTIVE`, or the reason that it would give for a denial."""

    id: str
    holder: str
    actions: list[str]
    resources: list[str]
    expires: datetime
    delegations: int
    parent: str | None
    by: str
    status: str


@dataclass(frozen=True)
class Decision:
    """`id` is its record. The fields from `state` on are those of `executable` alone. It is true only for Allow."""

    id: str
    identity: str
    outcome: str
    reason: str
    text: str
    principal: str
    action: str
    resource: str
    timestamp: datetime
    authority_cut: str
    policy_cut: str
    state: str | None = None
    contract: str | None = None
    issuance: str | None = None
    bindings: list[str] = field(default_factory=list)
    environment: str | None = None
    contract_permits: bool | None = None
    binding_valid: bool | None = None

    def __bool__(self) -> bool:
        return self.outcome == "Allow"


@dataclass(frozen=True)
class Reproducibility:
    contract: str
    semantic: Level
    decision: Level
    operational: Level


class Authorizing(Binding):
    def grant(
        self,
        principal: str,
        actions: str | Iterable[str],
        resources: str | Iterable[str],
        *,
        lifetime: timedelta | str | None = None,
        delegations: int = 0,
        parent: str | None = None,
        by: str | None = None,
        key: File | None = None,
    ) -> Grant:
        """As a grantor, give authority, by default for a day. As the holder of `parent`, hand part of it down.

        A delegation lasts by default as long as its parent. `delegations` is how many more times it may be handed down.
        """
        lifetime = "1d" if lifetime is None and parent is None else lifetime
        content = {
            "holder": principal,
            "actions": [actions] if isinstance(actions, str) else list(actions),
            "resources": [resources] if isinstance(resources, str) else list(resources),
            "seconds": None if lifetime is None else seconds(lifetime),
            "delegations": delegations,
            "parent": parent,
        }
        role = grants.GRANTOR if parent is None else grants.DELEGATOR
        (receipt,) = self._session.submit_signed("grant", grants.AUTHORITY, [content], role, by, key)
        return self._grant(receipt.records[0])

    def revoke(self, grant: str, reason: str, *, by: str | None = None, key: File | None = None) -> Grant:
        """Revoke a grant, and so all that was delegated from it. It binds every later decision, in every process."""
        view = self._session.view()
        target, name = grants.require(view, grant), user(by)
        content = {"grant": target["con:identity"], "text": checked_reason(reason)}
        role = grants.revoking_role(view, target, name)
        self._session.submit_signed("revoke-grant", grants.AUTHORITY, [content], role, name, key)
        return self._grant(target)

    def grants(self, principal: str) -> list[Grant]:
        """Every grant that a principal has held, oldest first."""
        held = grants.held_by(self._session.view(), checked_name("principal", principal))
        return [self._grant(each) for each in sorted(held, key=lambda each: each["prov:generatedAtTime"])]

    def _grant(self, record: Record) -> Grant:
        now = not_before(self._session.journal(), self._session.now())
        lapsed = grants.lapse(grants.links(self._session.view(), record), now)
        stated = content_of(record)
        scope = (stated["holder"], stated["actions"], stated["resources"], record["con:validUntil"])
        origin = (stated["delegations"], stated["parent"], stated["by"])
        return Grant(record["con:identity"], *scope, *origin, lapsed.reason if lapsed else "ACTIVE")

    def authorize(
        self,
        principal: str,
        action: str,
        resource: str,
        *,
        context: Mapping[str, Any] | None = None,
        cedar: Mapping[str, Any] | None = None,
    ) -> Decision:
        """Whether the grants and the policies allow this now, with no contract. The answer is recorded.

        `context` may come from the agent. `cedar` must not: it has the `entities`, full uids and trusted `context`.
        """
        request = _request(principal, action, resource, context, cedar)
        return self._decide(request, None, decisions.authorization)

    def executable(
        self,
        contract: str,
        principal: str,
        action: str,
        resource: str,
        *,
        environment: str,
        context: Mapping[str, Any] | None = None,
        cedar: Mapping[str, Any] | None = None,
    ) -> Decision:
        """Whether the contract permits this, its bindings are valid, and it is authorized now. It runs nothing."""
        request = _request(principal, action, resource, context, cedar)
        record = self._contract(contract)
        return self._decide(request, record, partial(decisions.decision, record["con:identity"], environment))

    def _decide(
        self, request: Request, contract: Record | None, command_for: Callable[[Request, datetime], Command]
    ) -> Decision:
        writer = self._session.writer()

        def command() -> Command:
            # The writer calls this on the snapshot on which it decides, so both see the same policies.
            now = deciding_time(writer.journal, self._session.now())
            return command_for(without_credentials(request, writer.view(), contract=contract, now=now), now)

        record = writer.submit_now(command).records[-1]
        fields = {key: value for key, value in content_of(record).items() if key not in ("schema", "request")}
        fields |= {"timestamp": record["prov:generatedAtTime"], "text": record["core:description"]}
        return Decision(record.iri, record["con:identity"], **fields)

    def replay(self, contract: str) -> Reproducibility:
        """Semantic, decision and operational reproducibility, each by itself. Nothing is written or run again."""
        with self._session.journal().reading():
            view, record = self._session.view(), self._contract(contract)
            levels = (reproduction.semantic, reproduction.decision, reproduction.operational)
            return Reproducibility(record["con:identity"], *(level(view, record) for level in levels))


def _request(principal: str, action: str, resource: str, context: object, cedar: object) -> Request:
    """The request as replay will read it, so that both decide alike."""
    names = checked_name("principal", principal), checked_name("action", action), checked_name("resource", resource)
    facts = _plain("Cedar facts", cedar)
    for key in facts:
        one_of("fact", key, FACTS)
    return Request(*names, _plain("context", context), facts)


def _plain(what: str, value: object) -> dict[str, Any]:
    try:
        if not isinstance(value, Mapping | None) or _nesting(value, MAX_NESTING) < 0:
            raise ValueError(f"give an object of {MAX_NESTING} levels at most")
        data = json.dumps(dict(value or {}), allow_nan=False, sort_keys=True, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise BadInput("bad-request", f"The {what} cannot be recorded as JSON: {error}.") from None
    if len(data) > MAX_REQUEST_BYTES:
        raise BadInput("too-large", f"The limit on the {what} is {MAX_REQUEST_BYTES >> 20} MiB.")
    return dict(json.loads(data))


def _nesting(value: object, left: int) -> int:
    """How many levels are left at a value's deepest point."""
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return min((_nesting(part, left - 1) for part in parts), default=left) if left >= 0 else left
