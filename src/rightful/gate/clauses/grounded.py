"""The key `grounded`: arguments that the agent may copy from somewhere, and may not make up.

The search goes through the session facts and the evidence in `needs`, and then back through the conversation, newest
first. It ends as soon as each value has a place.
"""

import heapq
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.iris import Iri
from rightful.core.redaction import HIDDEN, hidden_members
from rightful.gate import records, state
from rightful.gate.clauses.check import Check, Inquiry, NamedArgument, ToolKeys, declares_keys, require_declared
from rightful.gate.clauses.needs import NeedKeys, has_unmet_need, needed_facts, sources_in_words
from rightful.gate.clauses.secrecy import SecrecyKeys
from rightful.gate.delegation.given import Share, shares_of_ancestors
from rightful.gate.evidence import slots
from rightful.gate.evidence.fields import Echoes, among, keys_that_are_data, leaves, spellings
from rightful.gate.evidence.kinds import PRINCIPAL, USER_WORDS
from rightful.gate.evidence.validity import KnownEvidence
from rightful.gate.evidence.words import Phrase, Words
from rightful.gate.findings import Finding, confidential, found
from rightful.ledger.declarations.table import Declaration, spelt
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

SESSION = "session"
"""Under `only`, this stands for the session facts."""


@dataclass(frozen=True, kw_only=True)
class Grounding(Declaration):
    """An argument that must be grounded, by its name.

    Attributes:
        also: The kinds of evidence that count besides the user's words, the session facts and what the tool needs.
        only: All that counts, in place of those: `principal` for the user's words, `session`, or kinds of evidence.
            `profile.address` stands for that field alone.
        optional: Whether a call may leave the argument out, or give None.
    """

    TYPE = "grounding"
    SHORTHAND = ("from",)
    LISTED_BY_NAME = True
    also: tuple[str, ...] | None = field(default=None, metadata=spelt("from"))
    only: tuple[str, ...] | None = None
    optional: bool = False

    @property
    def kinds(self) -> list[str]:
        """The kinds of evidence that it names, whole or by a field."""
        return [name for name in dict.fromkeys(self._origins) if name not in (PRINCIPAL, SESSION)]

    @property
    def _origins(self) -> list[str]:
        return [entry.partition(".")[0] for entry in self.only or self.also or ()]

    def admits(self, origin: str) -> bool:
        """Say whether the user's words, the session facts or a kind in `needs` count."""
        return self.only is None or origin in self._origins

    def fields_of(self, origin: str) -> list[str]:
        """List the fields to which it narrows a kind or the session facts. With none listed, all count."""
        entries = self.only or ()
        if origin in entries:
            return []
        return [entry.partition(".")[2] for entry in entries if entry.startswith(f"{origin}.")]


@declares_keys
class GroundedKeys(ToolKeys):
    """The arguments of a tool that must be grounded."""

    grounded: Mapping[str, Grounding] = field(default_factory=dict)


class GroundedCheck(Check[GroundedKeys]):
    keys = GroundedKeys
    wording_order = 45

    def applies(self, tool: GroundedKeys) -> bool:
        return bool(tool.grounded)

    def validate(self, tool: GroundedKeys, policy: "Policy") -> None:
        for grounding in tool.grounded.values():
            if () in (grounding.also, grounding.only):
                advice = f"For the user's words alone, write `{grounding.name}: {{only: [principal]}}`."
                raise grounding.error("", f"the list is empty. {advice}")
            if grounding.also and grounding.only:
                raise grounding.error("only", "it names all that counts, so move the kinds in `from` here.")
            if any(entry.endswith(".") or entry.startswith(f"{PRINCIPAL}.") for entry in grounding.only or ()):
                raise grounding.error("only", "name a field as in `profile.address`. The user's words have none.")
            if any("." in entry for entry in grounding.also or ()):
                raise grounding.error("", f"to name a field, write `{grounding.name}: {{only: [...]}}`.")
            if {PRINCIPAL, SESSION}.intersection(grounding.also or ()):
                advice = f"To let nothing else count, write `{grounding.name}: {{only: [...]}}`."
                raise grounding.error("", f"the user's words and the session facts count anyway. {advice}")
            require_declared(grounding, "", grounding.kinds, among=policy.evidence)

    def arguments(self, tool: GroundedKeys) -> Iterator[NamedArgument]:
        for grounding in tool.grounded.values():
            yield NamedArgument(grounding, "", grounding.name, is_optional=grounding.optional)

    def needs_conversation(self, tool: GroundedKeys, policy: "Policy") -> bool:
        return True

    def evaluate(self, tool: GroundedKeys, inquiry: Inquiry) -> Iterator[Finding]:
        # The lookup that is missing may well hold the value, so asking the user would be the wrong advice.
        if has_unmet_need(inquiry):
            return
        for grounding in tool.grounded.values():
            yield _finding_on(grounding, inquiry)

    def describe(self, tool: GroundedKeys, policy: "Policy") -> Iterator[str]:
        for grounding in tool.grounded.values():
            condition = ", if you give it," if grounding.optional else ""
            origins = _origins_in_words(grounding, tool, policy)
            advice = " Otherwise ask the user." if grounding.admits(PRINCIPAL) else ""
            yield f"Copy {grounding.name}{condition} exactly from {origins}.{advice}"


def kinds_that_ground(tool: ToolKeys) -> list[str]:
    """List the kinds of evidence that a tool names under `grounded`."""
    return [kind for grounding in tool.keys_of(GroundedKeys).grounded.values() for kind in grounding.kinds]


def _origins_in_words(grounding: Grounding, tool: ToolKeys, policy: "Policy") -> str:
    origins = []
    if grounding.admits(PRINCIPAL):
        origins.append("the user's words")
    if grounding.admits(SESSION) and (policy.session or grounding.only):
        origins.append(" or ".join(f"session.{name}" for name in grounding.fields_of(SESSION)) or "a session fact")
    needed = filter(grounding.admits, tool.keys_of(NeedKeys).needs)
    for name in dict.fromkeys([*needed, *grounding.kinds]):
        sources = sources_in_words(policy.evidence[name], policy)
        fields = " or ".join(f"{name}.{path}" for path in grounding.fields_of(name)) or f"a field of {name}"
        origins.append(f"{fields} (from {sources})" if sources else fields)
    return " or ".join(origins)


def _finding_on(grounding: Grounding, inquiry: Inquiry) -> Finding:
    name = grounding.name
    argument = inquiry.call.arguments.get(name)
    if argument is None and grounding.optional:
        return found("pass", f"The argument {name} is not given.")
    parts = [*leaves(argument, name), *keys_that_are_data(argument, name)]
    values = dict(parts)
    for path, value in parts:
        # A key with a dot in it can give two values one path, and the second must not stand in for the first.
        if values[path] is not value:
            return found("fail", f"The argument {name} is not grounded, since {path} names two values in it.")
        if not spellings(value):
            return found(
                "fail", f"The argument {path} is not grounded, since {_why_never(value)}. Ask the user for it."
            )

    search = _Search(values)
    search.run(grounding, inquiry)
    for path in values:
        if path not in search.places:
            origins = _origins_in_words(grounding, inquiry.tool, inquiry.policy)
            says = f"The argument {path} is not grounded: it must be copied exactly from {origins}."
            if path in search.echoed:
                says += " A result does not count for what you put into that lookup yourself."
            if grounding.admits(PRINCIPAL):
                says += " Ask the user to write it out, and do not guess."
            return found("fail", says)
    says = " ".join(f"The argument {path} is {search.places[path].words}." for path in values)
    grounds = dict.fromkeys(place.record for place in search.places.values())
    return confidential(found("pass", says, *grounds), f"The argument {name} is grounded.")


def _why_never(value: Any) -> str:
    if value is None:
        return "it is missing"
    if isinstance(value, bool):
        return "it is a boolean"
    if isinstance(value, str) and HIDDEN in value:
        return "it was redacted"
    return "it is empty"


class _Place(NamedTuple):
    """Where a value was found."""

    record: Iri
    words: str


class _Search:
    """The search for the values in one argument.

    Attributes:
        places: Where each value was found, by its path.
        echoed: The paths of the values that some result held only as an echo.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._wanted = {path: [Phrase(text) for text in spellings(value)] for path, value in values.items()}
        self.places: dict[str, _Place] = {}
        self.echoed: set[str] = set()

    def run(self, grounding: Grounding, inquiry: Inquiry) -> None:
        """Look until every value has a place, or there is nowhere left."""
        transaction = inquiry.transaction
        if grounding.admits(SESSION):
            for iri in state.session_facts(transaction, transaction.subject.name).values():
                self._look_in_session_fact(transaction.record(iri), grounding.fields_of(SESSION))
        if not self._wanted:
            return
        for fact in _facts_to_search(grounding, inquiry):
            if fact.name == USER_WORDS.name:
                self._look_in_words(fact)
            else:
                self._look_in_result(fact, inquiry.policy, grounding.fields_of(fact.name))
            if not self._wanted:
                return

    def _look_in_session_fact(self, fact: records.SessionFact, fields: list[str]) -> None:
        for path, field_path, _ in self._matches(among(fields, leaves(json.loads(fact.content), fact.name))):
            self._settle(path, _Place(fact.iri, f"the session fact {field_path}"))

    def _look_in_result(self, fact: records.Fact, policy: "Policy", fields: list[str]) -> None:
        matches = self._matches(among(fields, leaves(json.loads(fact.content), with_ids=True)))
        if not matches:
            return
        arguments = _arguments_to_compare(fact, policy)
        # What was redacted from the arguments cannot be compared, so any field might repeat it.
        is_unknown = bool(hidden_members(arguments))
        echoes = Echoes(arguments)
        item = f"{fact.name} {fact.key}" if fact.key else fact.name
        for path, field_path, value in matches:
            if is_unknown or echoes.repeat(value):
                self.echoed.add(path)
            else:
                part = f"the field {field_path}" if field_path else "the whole"
                self._settle(path, _Place(fact.iri, f"{part} of {item} ({fact.iri.short})"))

    def _look_in_words(self, fact: records.Fact) -> None:
        words = Words(json.loads(fact.content)["text"])
        for path, phrases in list(self._wanted.items()):
            for phrase in phrases:
                start = words.find(phrase)
                if start is not None:
                    span = f"characters {start + 1} to {start + len(phrase.text)}"
                    self._settle(path, _Place(fact.iri, f"{span} of the user's words ({fact.iri.short})"))
                    break

    def _matches(self, fields: Iterable[tuple[str, Any]]) -> list[tuple[str, str, Any]]:
        """List the wanted values that are among some fields: the path of each, and its field's path and value."""
        by_text: dict[str, tuple[str, Any]] = {}
        for field_path, value in fields:
            for text in spellings(value)[:1]:
                by_text.setdefault(text, (field_path, value))
        matches = []
        for path, phrases in self._wanted.items():
            matches += [(path, *by_text[phrase.text]) for phrase in phrases if phrase.text in by_text][:1]
        return matches

    def _settle(self, path: str, place: _Place) -> None:
        self.places[path] = place
        del self._wanted[path]


def _arguments_to_compare(fact: records.Fact, policy: "Policy") -> dict[str, Any]:
    """Give a lookup's arguments without those that are marked secret, whose repeats in its result are hidden."""
    rule = policy.rule_for(fact.tool)
    secret = rule.keys_of(SecrecyKeys).secret if rule else ()
    return {name: value for name, value in json.loads(fact.arguments).items() if name not in secret}


def _facts_to_search(grounding: Grounding, inquiry: Inquiry) -> Iterator[records.Fact]:
    """Yield the evidence in `needs`, and then the user's words and the other kinds, newest first."""
    needed = needed_facts(inquiry)
    yield from (fact for kind, fact in needed.items() if grounding.admits(kind))
    # Under `only`, a kind in `needs` means the item that this call needs, as it does in a rule.
    others = [kind for kind in grounding.kinds if not (grounding.only and kind in needed)]
    histories = [history for kind in others for history in _histories_of(kind, inquiry)]
    if grounding.admits(PRINCIPAL):
        given = [share.reader for share in shares_of_ancestors(inquiry.transaction, PRINCIPAL) if not share.is_empty]
        histories = [*map(_standing_words, [inquiry.transaction, *given]), *histories]
    yield from heapq.merge(*histories, key=lambda fact: fact.sequence, reverse=True)


def _standing_words(transaction: Transaction) -> Iterator[records.Fact]:
    """Yield the user's messages, newest first, apart from those of which any copy was retracted."""
    validity = Validity.on_subject(transaction, transaction.subject.name)
    for iri in slots.kept_facts(transaction, USER_WORDS.name, newest_first=True):
        copies = [iri, *slots.copies_of_words(transaction, iri)]
        if not any(map(validity.ending_of, copies)):
            yield transaction.record(iri)


def _histories_of(kind: str, inquiry: Inquiry) -> Iterator[Iterator[records.Fact]]:
    """Yield the conversation's own current facts of a kind, and then those that each ancestor gave it."""
    known = KnownEvidence(inquiry.transaction, inquiry.policy, inquiry.policy.evidence[kind])
    yield _current_facts(known, Share(inquiry.transaction))
    for above, share in known.of_ancestors:
        if not share.is_empty:
            yield _current_facts(above, share)


def _current_facts(known: KnownEvidence, share: Share) -> Iterator[records.Fact]:
    transaction = known.transaction
    if known.kind.scope and known.scope is None:
        return
    for iri in slots.kept_facts(transaction, known.kind.name, newest_first=True):
        if not known.is_retracted(iri):
            fact = transaction.record(iri)
            if share.has(fact.key) and not known.why_stale(fact):
                yield fact
