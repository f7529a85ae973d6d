"""A call that is put to the gate, and the ways in which its arguments are compared."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rightful.core.display import as_it_looks
from rightful.core.iris import Iri
from rightful.core.redaction import HIDDEN
from rightful.gate import records
from rightful.gate.patterns.paths import Places
from rightful.ledger.command import canonical
from rightful.ledger.view import View
from rightful.sandbox.terms import SandboxTerms

LATEST_DECISION = "@latest"
"""In place of a decision's id, this names the agent's own latest decision on the tool's topic and scope.

It counts only if it says to go ahead, and was made since the call's conversation began.
"""


class Call(NamedTuple):
    """A principal's wish to run a tool. Its fields are stored by name, so a new one needs a default.

    The fields from `definition` on come from the adapter, such as the hook or the proxy, which is trusted.
    """

    principal: str
    conversation: str
    tool: str
    arguments: Mapping[str, Any]
    """With credentials redacted."""
    digest: str
    """Binds the exact arguments, with the principal, the tool and the conversation."""
    definition: str | None = None
    """The digest of the tool's definition as it is now."""
    decision: str | None = None
    """The id of the memory's decision that the call carries out."""
    key: str | None = None
    """An idempotency key."""
    confirmed: str | None = None
    """The name of a client in which a person has confirmed this very call."""
    sameness: str | None = None
    """For `once`: a digest of the exact arguments after `normalize_value`, whoever gives them and wherever."""
    places: Places | None = None
    """For rules on paths: the call's paths, as they were resolved when it was made."""
    barred: str | None = None
    """A reason to deny the call whatever the policy says."""
    in_conversation: bool = True
    """False if no conversation was named. `conversation` then only says where the call is kept."""
    entity: str | None = None
    """For limits: the registered name of the entity that the call names, if it has one."""
    asks: str | None = None
    """A reason to ask a person even if the policy allows the call."""
    client: str | None = None
    """The digest of the program that holds the agent's context. `not-after` binds it in all its conversations."""
    subagent: str | None = None
    """The id of the subagent that makes the call for the principal. It is recorded, and decides nothing."""
    subagent_type: str | None = None
    """If this is among the principal's `delegates`, the call must meet that agent's terms too."""
    merged_with: Sequence[str] = ()
    """For limits: the names of the entities that have been found to be the same as `entity`."""
    versions: Sequence[str] = ()
    """For `emitted`: the versions of the purpose as NAME@VERSION, in the order of their declaration."""
    sandbox: str | None = None
    """The name of the sandbox in which the call is made."""
    sandbox_terms: Mapping[str, Any] | None = None
    """The terms on which that sandbox was started."""
    prompts: bool = False
    """Under a budget: whether its client prompts a person about it, and reports a yes only once it has run."""
    files: Mapping[str, Sequence[str]] | None = None
    """For `context`: what was found of the files of each check that the decision rests on, by the check's IRI."""
    agent_names_decision: bool = False
    """For `context`: whether the agent chose `decision`, where otherwise the host did."""
    began: str | None = None
    """For `@latest`: when the gate first heard of the conversation, in ISO 8601. It is None for the first call."""
    server: str | None = None
    """For `contract`: the name of the tool's server."""

    def name_in(self, argument: str | None) -> str | None:
        """Return the name that one of the arguments gives."""
        return name_in(self.arguments, argument)


def in_sandbox(call: Call, sandbox: SandboxTerms | None) -> Call:
    """Note on a call the sandbox in which it is made, if there is one."""
    if sandbox is None:
        return call
    return call._replace(sandbox=sandbox.name, sandbox_terms=sandbox.in_full())


def name_in(values: Any, key: str | None) -> str | None:
    """Read a member of a JSON object as a name. It must be a text or a whole number, with nothing redacted."""
    if not isinstance(values, Mapping):
        return None
    value = values.get(key)
    # This leaves out booleans, which are instances of `int`.
    if type(value) not in (str, int):
        return None
    name = str(value)
    if not name.strip() or HIDDEN in name:
        return None
    return name


def normalize_name(name: str | None) -> str | None:
    """Give one spelling to names that a provider may take for the same.

    Use this for what is spent, and never for what is allowed.
    """
    if name is None:
        return None
    text = as_it_looks(name).casefold()
    if text.isdecimal():
        return text.lstrip("0") or "0"
    return text


def scope_name(value: Any) -> str:
    """Name the scope that a JSON value stands for. Values that a provider may take for the same get one name.

    Raises:
        ValueError: It is not a text, a number or a list of them, or it is blank.
    """
    if isinstance(value, list) and value:
        return canonical([scope_name(item) for item in value])
    # This leaves out booleans, which are instances of `int`.
    if type(value) not in (str, int, float) or not str(value).strip():
        raise ValueError("it must be a text, a number or a list of them")
    return normalize_name(normalize_value(value)) or ""


def normalize_value(value: Any) -> Any:
    """Give a JSON value in which 5, 5.0 and "5" are the same, and so are a null member and an absent one."""
    if isinstance(value, Mapping):
        return {key: normalize_value(member) for key, member in value.items() if member is not None}
    if isinstance(value, list):
        return [normalize_value(item) for item in value]
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if type(value) not in (int, float):
        return value
    if value == int(value):
        return str(int(value))
    return str(value)


def with_whole_numbers(value: Any) -> Any:
    """Give a JSON value in which each whole number is an integer."""
    if isinstance(value, Mapping):
        return {key: with_whole_numbers(member) for key, member in value.items()}
    if isinstance(value, list):
        return [with_whole_numbers(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def made_by(view: View, attempt: Iri[records.Attempt], principal: str) -> bool:
    """Say whether an attempt is this principal's own. One that was erased is nobody's."""
    record = view.record(attempt)
    return not record.erased and view.record(record.intent).principal == principal
