"""The gate's part in the present state: the policies in force, the open requests, and the facts that rules can use.

A fact is judged as a call in its conversation would judge it now, under its policy or the latest edit of that.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.approvals import REQUESTS
from rightful.gate.evidence import slots
from rightful.gate.evidence.kinds import USER_WORDS
from rightful.gate.evidence.marks import mark_name
from rightful.gate.evidence.validity import KnownEvidence
from rightful.gate.policy import stored_policy
from rightful.journal.entries import Entry
from rightful.ledger.command import Command, canonical, received_at
from rightful.ledger.present import TIME_OF_DAY, Changes, ModulePresent, Section, Standing, Topic, current, minted
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.present import open_request
from rightful.provenance.validity import Validity

# The stored names of the groups of slots whose changes matter here.
_IN_FORCE = "in-force"
_SESSION = "session"
_MARKS = "marks/"
_PAGE = "page"
_FOUND = "found"
_OPEN = "open"


class Present(ModulePresent):
    """A section is all the policies, one slot for a request, or one slot for a fact."""

    def __init__(self, view: View, now: datetime) -> None:
        super().__init__(view, now)
        self._known: dict[tuple[str, str, Iri], KnownEvidence] = {}

    # What an entry changes

    def notice(self, entry: Entry, subject: str, changes: Changes) -> None:
        if subject == state.GATE:
            changes.touch(("gate", "policies"))
            for adoption in self.view.records(minted(entry, records.Adoption)):
                changes.topics.update(self._terms_unlike(adoption.policy))
            return
        for group, filled in entry.body.read_effects().live.items():
            if group == REQUESTS.open_group:
                for slot in filled:
                    changes.touch(("gate", "request", subject, slot))
            elif group.startswith(_MARKS):
                changes.topics.add(("marked", group.removeprefix(_MARKS)))
            elif group == _SESSION:
                changes.topics.add(("session", subject))
            elif group.startswith("["):
                self._notice_evidence(subject, group, filled, changes)

    def _notice_evidence(self, subject: str, group: str, filled: Mapping[str, object], changes: Changes) -> None:
        family, kind, *_ = json.loads(group)
        for slot in filled:
            if family == _PAGE:
                changes.touch(("gate", "fact", subject, group, slot))
            elif family == _FOUND:
                changes.topics.add(("found", subject, kind, slot))
            elif family == _OPEN:
                changes.topics.add(("lookups", subject, kind))
                # Nearly every lookup has ended well by the time that anybody asks, and then concerns no other fact.
                if self.view.slot(slot, subject, group):
                    changes.topics.add(("opened", subject, kind))

    def _terms_unlike(self, policy: Iri[records.GatePolicy]) -> Iterator[Topic]:
        """Yield the topic of each way in which another policy declares a kind of evidence."""
        own = self._terms_in(policy)
        for other in state.all_policies(self.view):
            yield from (topic for kind, topic in self._terms_in(other).items() if own.get(kind) != topic)

    def _terms_in(self, policy: Iri[records.GatePolicy]) -> dict[str, Topic]:
        def read(_: object) -> dict[str, Topic]:
            kinds = json.loads(self.view.record(policy).content).get("evidence", {})
            return {name: ("declared", name, canonical(terms)) for name, terms in kinds.items()}

        return self.view.cache.get((Present, policy), read)

    # What stands

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        match section:
            case (_, "request", subject, slot):
                if iri := self.view.slot(slot, subject, REQUESTS.open_group):
                    return open_request(self.view, REQUESTS, iri, subject=subject, now=self.now)
            case (_, "fact", subject, page, slot):
                if iri := self.view.slot(slot, subject, page):
                    return self._standing_of_fact(Iri(iri), subject)
            case _:
                return Standing(current(*self._policies_in_force()))
        return Standing()

    def _policies_in_force(self) -> set[Iri]:
        """Return the policy of each file, and the last one that was stored if that came from no file."""
        in_force = set(self.view.state(state.GATE, _IN_FORCE).values())
        latest = max(state.all_policies(self.view), key=self.position_of, default=None)
        if latest and latest not in self._successors:
            in_force.add(latest)
        return in_force

    @cached_property
    def _successors(self) -> dict[Iri, Iri]:
        """For each policy that came from a file, the one that is in force in its place, which may be itself."""
        in_force = self.view.state(state.GATE, _IN_FORCE)
        successors: dict[Iri, Iri] = {}
        for file, policy in in_force.items():
            successors |= dict.fromkeys(state.policies_of_file(self.view, file), policy)
        return successors | {policy: policy for policy in in_force.values()}

    def _policy_for(self, fact: records.Fact) -> Iri[records.GatePolicy]:
        """Return the policy that is in force for a fact."""
        if fact.was_derived_from:
            attempt = self.view.record(self.view.record(fact.was_derived_from[0]).attempt)
            first: Iri | None = self.view.record(attempt.used).policy
        else:
            first = state.policy_with_version(self.view, self.view.command_of(fact.iri).content["policy"])
        assert first, "a person is heard only under a stored policy"
        return Iri(self._successors.get(first, first))

    def _reader(self, subject: str) -> Transaction:
        """Make a transaction that only reads a conversation, as a call that is made now would."""
        return Transaction(self.view, Command("read", subject, {}, receipt=received_at(self.now)))

    def _standing_of_fact(self, iri: Iri[records.Fact], subject: str) -> Standing:
        validity = Validity.on_subject(self.view, subject)
        if validity.ending_of(iri):
            return Standing()
        fact = self.view.record(iri)
        if fact.name == USER_WORDS.name:
            if any(map(validity.ending_of, slots.copies_of_words(self._reader(subject), iri))):
                return Standing()
            return Standing(current(iri))

        policy_iri = self._policy_for(fact)
        policy = stored_policy(self.view, self.view.record(policy_iri))
        if fact.name not in policy.evidence:
            return Standing()  # The edit that removed its kind also made it stale for good.
        if (subject, fact.name, policy_iri) not in self._known:
            known = KnownEvidence(self._reader(subject), policy, policy.evidence[fact.name])
            self._known[subject, fact.name, policy_iri] = known
        standing = self._judge(fact, self._known[subject, fact.name, policy_iri])
        return standing._replace(watches=[*standing.watches, self._terms_in(policy_iri)[fact.name]])

    def _judge(self, fact: records.Fact, known: KnownEvidence) -> Standing:
        """Say whether a fact that was not retracted is current, and what but an edit of its kind would change that."""
        kind = known.kind
        subject = known.transaction.subject.name
        if kind.keep == "latest" and slots.fact_with_key(known.transaction, kind.name, fact.key) != fact.iri:
            return Standing()
        if kind.scope and known.scope is None:
            return Standing(watches=[("session", subject)])
        if lack := known.why_stale(fact):
            is_for_a_lookup = lack.grounds[0] != fact.iri
            return Standing(watches=[("lookups", subject, kind.name)] if is_for_a_lookup else [])

        watches: list[Topic] = [("opened", subject, kind.name)]
        if kind.keep == "latest":
            watches.append(("found", subject, kind.name, slots.key_slot(fact.key)))
        for key in {None, fact.key}:
            for scope in {None, known.scope}:
                watches.append(("marked", mark_name(self.view, kind.name, key=key, scope=scope)))
        alarms = {}
        if kind.fresh_for is not None and fact.read_at:
            alarms[TIME_OF_DAY] = fact.read_at + kind.fresh_for
        return Standing(current(fact.iri), watches=watches, alarms=alarms)
