"""Operations on a branch, and what it believes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, Self

from rightful.core.errors import BadInput, one_of
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.ids import is_record_id, locate
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user
from rightful.memory import exchange
from rightful.memory.branches import MEMORY, Branch, digest_of, full_name
from rightful.memory.handlers import OPERATIONS, SIGNED
from rightful.memory.operations import Inadmissible, Operation
from rightful.memory.packets import orientation
from rightful.memory.results import (
    Belief,
    Divergence,
    OperationResult,
)
from rightful.memory.transitions import STEWARD, orientation_of
from rightful.memory.validity import standing

MAX_TEXT = 65_536
MAX_KEY = 256
_PROSE = frozenset(
    {"text", "reason", "source", "purpose", "commitments", "voice", "model", "environment"}
    | {"choice", "consequence", "limit", "reopen", "losses"}
)
"""The keys of an operation that hold free text. The others hold names, by which records are found again."""


def belief_of(branch: Branch, record: Record) -> Belief:
    state = standing(branch, record)
    doubts = [f"{branch.view.record(iri).get('mem:id') or iri.short} {doubt}" for iri, doubt in state.doubts.items()]
    doubts += [] if state.complete else ["its grounds are too many to check"]
    said: tuple[Any, Any, Any, Any, Any] = (
        record["mem:id"],
        record["mem:topic"],
        record["mem:scope"],
        record["mem:text"],
        record["mem:status"],
    )
    return Belief(*said, state.application(record), doubts, record.iri)


def _tree(value: Any, depth: int = 0) -> Any:
    """Python or JSON values as the text that a declaration is read from."""
    if isinstance(value, Mapping) and depth < 4:
        return {str(key): _tree(each, depth + 1) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple | set) and depth < 4:
        return [_tree(each, depth + 1) for each in value]
    text = (
        value.isoformat()
        if isinstance(value, datetime)
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
    )
    if len(text) > MAX_TEXT or not text.strip() or text != text.encode(errors="replace").decode():
        raise BadInput("bad-operation", f"{text[:40]!r}: each value is 1 to {MAX_TEXT:,} whole characters.")
    return text


def _without_credentials(tree: Mapping[str, Any]) -> dict[str, Any]:
    return {key: redacted(value) if key in _PROSE else value for key, value in tree.items()}


def _with_id(operation: Operation, name: str) -> Operation:
    """Give an operation that has no id one that is made from its content."""
    return replace(operation, id=operation.id or f"{name}-{digest_of(operation)[:10]}")


class Recording:
    def __init__(self, session: Session, branch: str) -> None:
        self._session, self.name = session, full_name(branch)

    def _branch(self, name: str | None = None) -> Branch:
        return Branch(self._session.view(), full_name(name or self.name))

    def apply(
        self,
        operations: Iterable[Mapping[str, Any]],
        *,
        by: str | None = None,
        key: File | None = None,
        source: str = "operation",
    ) -> OperationResult:
        """Apply operations in order: all of them, or none. Each has an `op`, and may name its own `branch`.

        `by` is the steward who signs those that need approval.
        """
        commands, ids, receipt = [], [], received_at(self._session.now())
        creating = False
        for number, given in enumerate(operations, 1):
            tree = _tree(given)
            name = str(tree.pop("op", ""))
            name = one_of("operation", str(tree.pop("type", "")) if name == "event" else name, tuple(OPERATIONS))
            creating = creating or name == "init"
            subject = MEMORY + full_name(str(tree.pop("branch", self.name)))
            for part in {"grounds", "ground"} & tree.keys():
                tree[part] = (
                    list(map(self._cited, tree[part])) if isinstance(tree[part], list) else self._cited(tree[part])
                )
            place = Source(f"{source} {number}", {})
            shown = _without_credentials(tree)
            operation = build(OPERATIONS[name], shown, place)
            if max(len(getattr(operation, part, "")) for part in ("id", "topic", "scope")) > MAX_KEY or is_record_id(
                operation.id
            ):
                raise operation.error(
                    "", f"an id, a topic or a scope has {MAX_KEY} characters at most, and an id is no record's."
                )
            operation = _with_id(operation, name)
            if shown != tree:
                exact = _with_id(build(OPERATIONS[name], tree, place), name)
                # One that was stored before its credential was recognised is a duplicate only in its exact form.
                if self._holds(subject, exact, creating=creating):
                    operation = exact
            ids.append(operation.id)
            content: dict[str, Any] = {"operation": tree_of(operation)}
            command = Command(
                f"memory-{name}", subject, content | ({"by": user(by)} if name in SIGNED else {}), None, receipt
            )
            commands.append(
                signing.signed(command, self._session.signing_key(user(by), STEWARD, key))
                if name in SIGNED
                else command
            )
        try:
            receipts = self._session.writer(create=creating).submit(commands)
        except Inadmissible as refused:
            return OperationResult(refused.code, [], refused.message)
        return OperationResult("recorded" if any(each.status == "committed" for each in receipts) else "duplicate", ids)

    def _holds(self, subject: str, operation: Operation, *, creating: bool) -> bool:
        """Say whether a branch has this very operation."""
        view = self._session.writer(create=creating).view()
        if "branch" not in view.state(subject):
            return False
        known = Branch(view, subject.removeprefix(MEMORY)).latest("id", operation.id)
        return known is not None and known.get("mem:digest") == digest_of(operation)

    def _cited(self, id: Any) -> Any:
        """The algebra's evidence may be cited by a short id."""
        if not (isinstance(id, str) and is_record_id(id)):
            return id
        _, record = locate(self._session.journal(), id)
        if record is None or record.type != "alg:Evidence":
            raise BadInput(
                "bad-ground", f"{id} is not evidence. Cite a branch's own records by the ids that they were given."
            )
        return str(record.iri)

    def init(self, purpose: str, commitments: Iterable[str] = (), **voice: str | None) -> OperationResult:
        """Start an actor, with its first orientation. `voice` is `attention`, `uncertainty` and `disagreement`."""
        return self.apply([{"op": "init", "purpose": purpose, "commitments": _listed(commitments), "voice": voice}])

    def event(self, type: str, text: str | None = None, **fields: Any) -> OperationResult:
        """Record an observation, testimony, effect, claim, relationship, episode or session."""
        return self.apply([{"op": type, "text": text, **{name.rstrip("_"): value for name, value in fields.items()}}])

    def observe(self, text: str, **fields: Any) -> OperationResult:
        return self.event("observation", text, **fields)

    def claim(self, topic: str, scope: str, text: str, **fields: Any) -> OperationResult:
        """State a claim, or with `revises` replace the current one. It takes `status`, `grounds`, `reason` and `id`."""
        return self.event("claim", text, topic=topic, scope=scope, **fields)

    def retire(self, ground: str, reason: str) -> OperationResult:
        """Withdraw a ground from this branch and its later forks. `Ledger.retract` withdraws one from every branch."""
        return self.apply([{"op": "retire", "ground": ground, "reason": reason}])

    def orient(
        self, previous: int, reason: str, *, by: str | None = None, key: File | None = None, **changes: Any
    ) -> OperationResult:
        """Revise the orientation, on a steward's signature. What `changes` does not give stays as it is."""
        current = orientation(orientation_of(self._branch(), or_blank=True))
        given = {name: value for name, value in changes.items() if value is not None}
        kept = {name: given.pop(name, current[name]) for name in ("purpose", "commitments")}
        operation = {"op": "orient", "previous": previous, "reason": reason, "voice": current["voice"] | given}
        return self.apply([operation | kept], by=by, key=key)

    def fork(self, branch: str, at: int | None = None) -> Self:
        """A new branch of this actor, which shares its history up to now, or up to a version."""
        name = branch if "/" in branch else f"{self.name.partition('/')[0]}/{branch}"
        result = self.apply([{"op": "fork", "branch": name, "from": self.name, "at": at}])
        if not result.ok:
            raise BadInput(result.status, result.message)
        return type(self)(self._session, name)

    def record(self, id: str) -> Record:
        """The record behind one of this branch's ids. Its IRI is what `why`, `impact` and `retract` take."""
        if record := self._branch().latest("id", id):
            return record
        raise BadInput("unknown-id", f"{self.name} has nothing with the id {id!r}.")

    def belief(self, topic: str, scope: str) -> Belief | None:
        with self._session.journal().reading():
            branch = self._branch()
            record = branch.latest("mem:Belief", topic, scope)
            return belief_of(branch, record) if record else None

    def beliefs(self) -> list[Belief]:
        """The current claims, by topic and scope. It reads the branch's whole history."""
        with self._session.journal().reading():
            branch = self._branch()
            records = map(branch.view.record, (iri for iri in branch.log() if iri.kind == "Belief"))
            current = {(each["mem:topic"], each["mem:scope"]): each.iri for each in records}
            return [belief_of(branch, branch.view.record(current[key])) for key in sorted(current)]

    def compare(self, other: str) -> list[Divergence]:
        """What a merge from another branch would take, and on which keys the two conflict."""
        with self._session.journal().reading():
            ours, theirs = self._branch(), self._branch(other)
            return [
                Divergence(
                    *(each.theirs["mem:topic"], each.theirs["mem:scope"], each.conflict),
                    *(belief_of(ours, each.ours) if each.ours else None, belief_of(theirs, each.theirs)),
                )
                for each in exchange.differences(ours, theirs)
            ]

    def merge(
        self,
        other: str,
        reason: str,
        choices: Iterable[tuple[Divergence, Literal["ours", "theirs"]]] = (),
        *,
        by: str | None = None,
        key: File | None = None,
    ) -> OperationResult:
        """Take another branch's claims, as testimony, on a steward's signature. Each conflict needs a choice."""
        chosen = {
            each.theirs.record: [each.ours and each.ours.record, one_of("side", side, ("ours", "theirs"))]
            for each, side in choices
        }
        content = {"from": full_name(other), "reason": checked_reason(reason), "choices": chosen}
        try:
            (receipt,) = self._session.submit_signed("memory-merge", MEMORY + self.name, [content], STEWARD, by, key)
        except Inadmissible as refused:
            return OperationResult(refused.code, [], refused.message)
        taken = [each["mem:id"] for each in receipt.records if each.type == "mem:Belief"]
        return OperationResult("recorded" if receipt.records else "duplicate", taken)


def _listed(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
