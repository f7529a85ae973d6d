"""What a check is, and what it is given. A check only reads: it mints no record and sets no state."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import get_annotations
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, dataclass_transform

from rightful.core.errors import BadInput, Damaged, RightfulError, suggest
from rightful.gate.calls import Call
from rightful.gate.charges import Bill
from rightful.gate.expressions import Evaluation, Expression, Template
from rightful.gate.findings import Finding, Otherwise
from rightful.gate.records import ClauseName, ClauseState
from rightful.harness import policy as starter
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.reasons import checked_name
from rightful.ledger.transaction import Transaction
from rightful.provenance.approvals.answers import DEFAULT_ROLE

if TYPE_CHECKING:
    from rightful.gate.clauses.ask import Reply
    from rightful.gate.clauses.budget import Excess
    from rightful.gate.policy import Policy
    from rightful.ledger.loads.knowledge import Knowledge

Keys = TypeVar("Keys", bound="ToolKeys")
Result = TypeVar("Result")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def declares_keys(cls: type[Keys]) -> type[Keys]:
    """Make a class's fields keys of a tool.

    Only `policy.ToolRule`, which joins all such classes, has instances. So they get no methods, which are slow to make.
    """
    return dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)(cls)


@declares_keys
class ToolKeys(starter.Rule):
    """The keys of a tool that any check may read. A check declares its own in a subclass, which has only fields."""

    entity: str | None = None
    """The argument that names what the call is about."""
    approver: str = DEFAULT_ROLE
    """The role that answers when a person is asked."""

    @property
    def confirmable(self) -> bool:
        """Whether a yes in a client will do. Whoever sits there counts as an operator, and any other role must sign."""
        return self.approver == DEFAULT_ROLE

    @cached_property
    def checks(self) -> "tuple[Check[Any], ...]":
        """The checks that this tool uses, in the order of `CHECKS`. A call pays for no others."""
        from rightful.gate.clauses import CHECKS  # Each of them imports this file.

        return tuple(check for check in CHECKS if check.applies(self))

    @cached_property
    def required_clauses(self) -> "list[list[ClauseDefinition]]":
        """The clauses that have any of those checks, each with just those, in the groups that are answered together."""
        from rightful.gate.clauses import CLAUSES

        groups: dict[str, list[ClauseDefinition]] = {}
        for clause in CLAUSES:
            if used := [check for check in clause.checks if check in self.checks]:
                groups.setdefault(clause.group or clause.name, []).append(clause._replace(checks=used))
        return list(groups.values())

    def worked_out(self, work_out: Callable[["Policy", "ToolKeys"], Result], policy: "Policy") -> Result:
        """Give a function's result for this tool under a policy, and work it out only the first time."""
        known = self._results.get(work_out)
        if known is None or known[0] is not policy.whole:
            known = (policy.whole, work_out(policy.whole, self))
            self._results[work_out] = known
        result: Result = known[1]
        return result

    @cached_property
    def _results(self) -> dict[object, tuple["Policy", Any]]:
        return {}

    def keys_of(self, keys: type[Keys]) -> Keys:
        """Return this same tool, typed as one check's keys. A policy's tool has those of every check."""
        assert isinstance(self, keys), f"no check in CLAUSES has {keys.__name__}"
        return self


class Inquiry:
    """One call to a tool that the policy names, while it is being judged.

    The time of the call is `transaction.received`. A check never reads the clock, or it would not replay. A dry run
    may lend it the `knowledge` of another journal, which its judgement cannot cite.
    """

    def __init__(
        self,
        transaction: Transaction,
        *,
        policy: "Policy",
        tool: ToolKeys,
        call: Call,
        knowledge: "Knowledge | None" = None,
    ) -> None:
        self.transaction = transaction
        self.policy = policy
        self.tool = tool
        self.call = call
        self.evaluations: list[Evaluation | Reply | Excess] = []
        """Those of the checks' expressions. A person's yes holds only while they read the same values."""
        self.borrows_knowledge = knowledge is not None
        self._knowledge = knowledge
        self._results: dict[object, Any] = {}

    @property
    def principal(self) -> str:
        """Whom rules, limits and grants take the caller for, so that none of them is escaped by delegating."""
        return self.policy.acting_for(self.call.principal)

    @property
    def knowledge(self) -> "Knowledge":
        """The loads in force. Once they are read, the judgement commits only if they have not changed."""
        # Few policies read loads, and the hook must start quickly.
        from rightful.ledger.loads.knowledge import Knowledge

        if self._knowledge is None:
            self._knowledge = Knowledge(self.transaction)
        return self._knowledge

    def once(self, work_out: Callable[["Inquiry"], Result]) -> Result:
        """Give a function's result for this call, and work it out only the first time. Checks share work this way."""
        if work_out not in self._results:
            self._results[work_out] = work_out(self)
        result: Result = self._results[work_out]
        return result

    def with_entity(self, template: str) -> str:
        """Put the call's entity, or else its tool's name, in the place of `{entity}`."""
        return with_entity(template, self.tool, self.call)


def with_entity(template: str, tool: "ToolKeys", call: Call) -> str:
    """Put a call's entity, or else its tool's name, in the place of `{entity}`."""
    entity: str | None = call.tool
    if tool.entity:
        entity = call.name_in(tool.entity)
    if entity is None:
        raise BadInput("no-entity", f"The argument {tool.entity} must name the entity.")
    return checked_name("entity", template.replace("{entity}", entity))


class NamedArgument(NamedTuple):
    """An argument that a policy names, and the key that names it."""

    owner: Declaration
    key: str
    name: str
    is_optional: bool = False
    """Whether the key makes sense for a call that lacks it."""


class Check(Generic[Keys]):
    """A clause, or a part of one. It overrides `applies`, and whichever other methods it needs."""

    keys: type[Keys]
    """The class that declares its keys."""
    wording_order = 1000
    """Where its sentences come among a tool's terms, lowest first. An agent reads first what it must do first."""

    @cached_property
    def main_key(self) -> str:
        """The key that its findings are put down to, unless `due_to` names another. It is the first of `keys`."""
        return next(iter(get_annotations(self.keys))).replace("_", "-")

    def applies(self, tool: Keys) -> bool:
        """Say whether a tool uses this check. No other method is called for one that does not."""
        raise NotImplementedError

    def validate(self, tool: Keys, policy: "Policy") -> None:
        """Raise `tool.error(...)` for keys that are wrong. This runs when the policy's file is loaded."""

    def expressions(self, tool: Keys, policy: "Policy") -> Iterable[Expression | Template]:
        """Give every expression in the keys, so that the arguments and session facts that they read are known."""
        return ()

    def arguments(self, tool: Keys) -> Iterable[NamedArgument]:
        """Give the arguments that the keys name outside expressions, so that a misspelt one is an error."""
        return ()

    def needs_conversation(self, tool: Keys, policy: "Policy") -> bool:
        """Say whether the keys mean nothing outside a conversation. Reading a session fact counts anyway."""
        return False

    def evaluate(self, tool: Keys, inquiry: Inquiry) -> Iterable[Finding]:
        """Give the findings on a call."""
        return ()

    def spend(self, tool: Keys, inquiry: Inquiry, bill: Bill) -> None:
        """Add to the bill of a call that is about to run. In shadow, that may be a call that failed."""

    def describe(self, tool: Keys, policy: "Policy") -> Iterable[str]:
        """Give the sentences that tell an agent what the keys ask of it."""
        return ()


class ClauseDefinition(NamedTuple):
    """One of the questions on a call. Its answer combines the findings of its checks."""

    name: ClauseName
    checks: Sequence[Check[Any]]
    unknown_on: tuple[type[RightfulError], ...] = (BadInput, Damaged)
    """The errors that make the clause unknown. Any other leaves the call without a verdict, so it does not run."""
    group: str | None = None
    """Neighbours in one group read the same records, so an error in one makes them all unknown."""


def require_declared(owner: Declaration, key: str, names: Iterable[str], *, among: Collection[str]) -> None:
    """Refuse a key that names a kind of evidence, a rule or the like which the policy lacks."""
    for name in names:
        if name not in among:
            raise owner.error(key, f"this policy does not declare {name!r}.{suggest(name, among)}")


def require_entity(tool: ToolKeys) -> None:
    """Refuse a tool that does not say which argument names its entity."""
    if not tool.entity:
        raise tool.error("", "give `entity`, the argument that names what the call is about.")


def state_when_broken(otherwise: Otherwise) -> ClauseState:
    """Give the state of a rule or a limit that a call breaks."""
    return "ask" if otherwise == "ask" else "fail"


def with_otherwise(sentence: str, otherwise: Otherwise) -> str:
    """Add to the wording of a rule or a limit that a person is asked, if that is so."""
    if otherwise == "ask":
        return f"{sentence} Otherwise a person is asked."
    return sentence
