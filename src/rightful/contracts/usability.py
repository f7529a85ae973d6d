"""Whether anything can be done under a contract now, and what stands in the way. Nothing here writes.

It asks what a decision would, of each action, but for any principal, resource and environment. So `usable` promises no
single call, whose arguments the policies have yet to see. An emergency override is not counted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from rightful.contracts import issuance, records, state
from rightful.contracts.authorization import fault_of_rules, policy_cut
from rightful.contracts.binding import (
    Realisation,
    binding_valid,
    bindings_of,
    capabilities_serving,
    current_registrations,
    realisation,
)
from rightful.contracts.catalogue.snapshot import Catalogue
from rightful.contracts.grants import chain_links, lapse, within
from rightful.contracts.identity import content_of
from rightful.contracts.requests import Allow, Deny
from rightful.core.iris import Iri
from rightful.core.times import show_to_the_second
from rightful.graph import turtle
from rightful.ledger.view import View
from rightful.provenance.validity import Validity

_NOT_SET_UP = ("NOT_ISSUED", "NO_BINDING", "NO_GRANT")
"""The codes of the steps that have yet to be taken. Any other says that something has ended, or is at fault."""


@dataclass(frozen=True)
class ContractObstacle:
    """One reason why a contract, or one of its actions, cannot be used.

    Attributes:
        code: The reason that a decision would give, such as `PROVIDER_WITHDRAWN`.
        text: The same in words, with who ended what, when and why.
        actions: The actions that it stops.
    """

    code: str
    text: str
    actions: list[str]


@dataclass(frozen=True)
class ContractUsability:
    """Whether a contract can be used now.

    Attributes:
        state: `usable` if nothing stops any action, and `partly-usable` if nothing stops some. Otherwise `not-ready`
            if it has only to be issued, bound or granted, and else `unusable`.
        obstacles: What stops its actions.
    """

    state: Literal["usable", "partly-usable", "not-ready", "unusable"]
    obstacles: list[ContractObstacle]


class Usability:
    """Judges contracts at one time. The grants are read once for all of them."""

    def __init__(self, view: View, now: datetime) -> None:
        self._view = view
        self._now = now

    def of(self, contract: records.Contract) -> ContractUsability:
        """Say whether a contract can be used, and if not, why."""
        actions = content_of(contract)["obligations"]["actions"]
        stopped_by = {denial: list(actions) for denial in self._faults_of_whole(contract)}
        is_stopped_whole = bool(stopped_by)
        for action in actions:
            for denial in dict.fromkeys(self._faults_of_action(contract, action)):
                stopped_by.setdefault(denial, []).append(action)
        obstacles = [ContractObstacle(denial.reason, denial.text, stopped) for denial, stopped in stopped_by.items()]
        obstacles.sort(key=lambda obstacle: obstacle.code in _NOT_SET_UP)

        if not obstacles:
            return ContractUsability("usable", obstacles)
        if not is_stopped_whole and set(actions).difference(*stopped_by.values()):
            return ContractUsability("partly-usable", obstacles)
        if all(obstacle.code in _NOT_SET_UP for obstacle in obstacles):
            return ContractUsability("not-ready", obstacles)
        return ContractUsability("unusable", obstacles)

    def fault_of_binding(self, binding: records.Binding) -> Deny | None:
        """Say why a binding does not hold, with the reason that was given if something was withdrawn."""
        registrations = current_registrations(self._view, [binding])
        realised = Realisation(needed=[binding.reference], bindings=[binding], registrations=registrations)
        outcome = binding_valid(realised, self._now)
        if isinstance(outcome, Allow):
            return None
        withdrawn = {"PROVIDER_WITHDRAWN": binding.provider, "ENVIRONMENT_WITHDRAWN": binding.environment}
        if outcome.reason in withdrawn:
            return Deny(outcome.reason, outcome.text + self._how_ended(withdrawn[outcome.reason]))
        return outcome

    def _how_ended(self, iri: Iri) -> str:
        """Say who ended a record, when and why, as a sentence to append. It is empty if nobody did."""
        ending = Validity(self._view, count_revocations=True).ending_of(iri)
        if ending is None or not isinstance(ending.record, records.Delisting | records.Revocation | records.Step):
            return ""
        record = ending.record
        time = record.ended_at_time if isinstance(record, records.Step) else record.generated_at_time
        return f" By {record.by}, {show_to_the_second(time)}: {ending.reason}"

    def _faults_of_whole(self, contract: records.Contract) -> Iterator[Deny]:
        for pinned in Catalogue(self._view).pinned_by(contract):
            if pinned.status == "revoked":
                text = f"It pins {pinned.reference}, which is revoked.{self._how_ended(pinned.record.iri)}"
                yield Deny("REVOKED_ARTIFACT", text)
        if issuance.first_issuance(self._view, contract) is None:
            yield Deny("NOT_ISSUED", "It has not been issued.")

    def _faults_of_action(self, contract: records.Contract, action: str) -> Iterator[Deny]:
        yield from self._faults_of_bindings(contract, action)
        if fault := fault_of_rules(policy_cut(self._view, action, contract), action):
            yield Deny(fault.reason, fault.text)
        if denial := self._fault_of_grants(contract, action):
            yield denial

    def _faults_of_bindings(self, contract: records.Contract, action: str) -> list[Deny]:
        """List what is wrong in each environment, unless there is one in which the action is bound."""
        needed = capabilities_serving(self._view, contract, action)
        if not needed:
            return [Deny("NO_CAPABILITY", f"It pins no capability that serves {action}.")]
        environments = {content_of(binding)["environment"]["id"] for binding in bindings_of(self._view, contract)}
        faults = []
        for environment in sorted(environments):
            realised = realisation(self._view, contract, action, environment)
            if isinstance(binding_valid(realised, self._now), Allow):
                return []
            bindings = {binding.reference: binding for binding in realised.bindings}
            for capability in needed:
                fault: Deny | None = Deny("NO_BINDING", "It is not bound.")
                if capability in bindings:
                    fault = self.fault_of_binding(bindings[capability])
                if fault:
                    faults.append(Deny(fault.reason, f"{capability}, in {environment}: {fault.text}"))
        return faults or [Deny("NO_BINDING", f"{capability} is bound to no provider.") for capability in needed]

    def _fault_of_grants(self, contract: records.Contract, action: str) -> Deny | None:
        """Say why nobody holds a grant for an action. If there were some, the latest gives the reason."""
        denial = Deny("NO_GRANT", f"Nobody holds a grant for {action}.")
        for grant in self._grants:
            if not _may_cover(grant, contract, action):
                continue
            chain = chain_links(self._view, grant)
            lapsed = lapse(chain, self._now)
            if lapsed is None:
                return None
            text = f"No grant for {action} is in force. {lapsed.text}{self._how_revoked(grant)}"
            denial = Deny(lapsed.reason, text)
        return denial

    def _how_revoked(self, grant: records.Grant) -> str:
        """Say who revoked a grant, or else the nearest that it was delegated from."""
        how = self._how_ended(grant.iri)
        if how or grant.parent is None:
            return how
        return self._how_revoked(self._view.record(grant.parent))

    @cached_property
    def _grants(self) -> list[records.Grant]:
        """Every ordinary grant, oldest first. Slots find only those of a given holder, so the entries are read."""
        journal = self._view.journal
        assert journal
        subject = self._view.subject(state.AUTHORITY)
        grants = []
        for version in range(1, subject.version + 1):
            if entry := journal.entry_by_version(subject.key, version):
                minted = turtle.read(entry.header.transaction, entry.body.turtle)
                grants += [record for record in minted if isinstance(record, records.Grant) and not record.emergency]
        return grants


def _may_cover(grant: records.Grant, contract: records.Contract, action: str) -> bool:
    """Say whether a grant covers an action under a contract, on at least some of the contract's resources."""
    if content_of(grant).get("contract") not in (None, contract.identity) or not within(action, grant.actions):
        return False
    resources = content_of(contract)["obligations"]["resources"]
    covers_some = any(within(resource, grant.resources) for resource in resources)
    return covers_some or any(within(resource, resources) for resource in grant.resources)
