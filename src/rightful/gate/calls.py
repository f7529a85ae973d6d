"""A call that is put to the gate, and the gate's answer on one clause."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from rightful.core.iris import Iri
from rightful.core.redaction import HIDDEN
from rightful.ledger.command import canonical
from rightful.ledger.view import View

CLAUSES = ("harness", "contract", "binding", "authority", "grounds", "context")
TRIED = "tried"
"""On a conversation: the latest attempt of each tool."""
State: TypeAlias = Literal["not-required", "pass", "ask", "unknown", "fail"]
_STATES: tuple[State, ...] = ("not-required", "pass", "ask", "unknown", "fail")


@dataclass(frozen=True)
class Call:
    """`arguments` are redacted, and `digest` binds the exact ones, with the principal, the tool and the conversation.

    The rest comes from the adapter, which is trusted: the tool's `definition` as it is now, the id of the memory's
    `decision`, an idempotency `key`, and the name of a client in which a person has `confirmed` this very call.
    """

    principal: str
    conversation: str
    tool: str
    arguments: Mapping[str, Any]
    digest: str
    definition: str | None = None
    decision: str | None = None
    key: str | None = None
    confirmed: str | None = None
    sameness: str | None = field(default=None, kw_only=True)
    """For `once`: a digest of the exact arguments, by `value_of`, whoever gives them and wherever."""
    places: Any = field(default=None, kw_only=True)
    """For rules on paths: the call's `patterns.Places`, as they were resolved when it was made."""
    barred: str | None = field(default=None, kw_only=True)
    """The adapter's reason to deny the call whatever the policy says."""

    def name_in(self, argument: str | None) -> str | None:
        return name_in(self.arguments, argument)


def name_in(values: Any, key: str | None) -> str | None:
    """A text or a whole number, as something's name. What was redacted names nothing."""
    value = values.get(key) if isinstance(values, Mapping) else None
    return str(value) if type(value) in (str, int) and str(value).strip() and HIDDEN not in str(value) else None


def folded(name: str | None) -> str | None:
    """One spelling for names that a provider may take for the same. For what is spent, never for what is allowed."""
    if name is None:
        return None
    text = "".join(each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    text = text.casefold().strip()
    return (text.lstrip("0") or "0") if text.isdecimal() else text or name


def value_of(value: Any) -> Any:
    """A JSON value in which 5, 5.0 and "5" are one, and so are a null member and an absent one."""
    if isinstance(value, Mapping):
        return {key: value_of(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [value_of(each) for each in value]
    if type(value) in (int, float):
        return str(int(value) if value == int(value) else value)
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def group(*parts: str | None) -> str:
    return canonical(parts)


@dataclass(frozen=True)
class Finding:
    """`says` is what is missing, and how to get it. `grounds` are the records behind it.

    A sentence that tells of other agents' attempts is for the operator. `disclosures` has what the agent hears instead.
    """

    state: State
    says: tuple[str, ...] = ()
    grounds: tuple[Iri, ...] = ()
    disclosures: Mapping[str, str] = field(default_factory=dict)

    def disclosure(self) -> str | None:
        """Give what the agent is told, if that is less than the finding says."""
        if not any(sentence in self.disclosures for sentence in self.says):
            return None
        return " ".join(self.disclosures.get(sentence, sentence) for sentence in self.says)


NOT_REQUIRED = Finding("not-required")


def found(state: State, says: str, *grounds: Iri) -> Finding:
    return Finding(state, (says,), grounds)


def confidential(finding: Finding, disclosure: str) -> Finding:
    """Keep the one sentence of a finding for the operator, and tell the agent the disclosure instead."""
    (sentence,) = finding.says
    return replace(finding, disclosures={sentence: disclosure})


def made_by(view: View, attempt: Iri, principal: str) -> bool:
    """Say whether an attempt is this principal's own. One that was erased is nobody's."""
    record = view.record(attempt)
    return not record.erased and bool(view.record(record["gate:intent"])["gate:principal"] == principal)


def together(findings: Iterable[Finding]) -> Finding:
    """The worst state. If anything is amiss, only that is said."""
    every = list(findings)
    state = _STATES[max((_STATES.index(each.state) for each in every), default=0)]
    says = [text for each in every if state == "pass" or each.state != "pass" for text in each.says]
    grounds = dict.fromkeys(iri for finding in every for iri in finding.grounds)
    disclosures = {sentence: told for finding in every for sentence, told in finding.disclosures.items()}
    return Finding(state=state, says=tuple(says), grounds=tuple(grounds), disclosures=disclosures)
