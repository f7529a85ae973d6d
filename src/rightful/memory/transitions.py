"""The transition contract. The same id with the same content is a duplicate, and with other content a conflict;
grounds must exist; and a revision names the claim that is current for its topic and scope."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeVar

from rightful.core.errors import BadInput, Erased
from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Record
from rightful.core.times import parse_time
from rightful.ledger import signing
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build
from rightful.ledger.transaction import Transaction
from rightful.memory import operations as ops
from rightful.memory.branches import MAIN, MAX_FORKS, MEMORY, Branch, digest_of, full_name, written_by
from rightful.memory.operations import Inadmissible, Operation
from rightful.memory.validity import withdrawal_on

OP = TypeVar("OP", bound=Operation)
STEWARD = "steward"
GROUNDS = ("mem:Observation", "mem:Testimony", "mem:Belief", "mem:Episode", "mem:Relationship")


def read(run: Transaction, cls: type[OP]) -> OP:
    return build(cls, run.command.content["operation"], Source("the operation", {}))


def transition(cls: type[OP], apply: Callable[[Branch, OP], object]) -> Callable[[Transaction], None]:
    """The handler of one kind of operation. A duplicate writes nothing, however much has happened since."""

    def handle(run: Transaction) -> None:
        branch, operation = Branch(run, written_by(run)), read(run, cls)
        if not branch.repeats(operation):
            apply(branch, operation)

    return handle


def approval(branch: Branch) -> dict[str, Any]:
    """The properties of a steward's signed approval. Call it before anything is minted."""
    steward = signing.signer(branch.run, STEWARD)
    if steward["core:name"] == branch.actor:
        raise BadInput("own-request", f"{branch.actor} cannot approve a change to itself. Another steward must.")
    signature = branch.run.command.receipt["signature"]
    return {"core:by": steward["core:name"], "core:signature": signature, "prov:wasAttributedTo": steward.iri}


def open_branch(run: Transaction, properties: dict[str, Any]) -> Branch:
    name = written_by(run)
    record = run.mint_properties("mem:Branch", {"core:name": name, "prov:generatedAtTime": run.received, **properties})
    run.set_state("branch", record.iri)
    return Branch(run, name)


def _exists(run: Transaction, operation: Operation) -> bool:
    known = run.get_record("branch")
    if known and known.get("mem:digest") != digest_of(operation):
        raise Inadmissible("conflict", f"The branch {known['core:name']} already exists, and was made otherwise.")
    return known is not None


def init(run: Transaction) -> None:
    operation, (actor, _, name) = read(run, ops.Init), written_by(run).partition("/")
    if name != MAIN:
        raise BadInput("bad-branch", f"An actor starts on {actor}/{MAIN}. Fork any other branch from there.")
    if not _exists(run, operation):
        agent = run.mint_properties("mem:Actor", {"core:name": actor}, "prov:Agent")
        branch = open_branch(run, {"mem:actor": agent.iri, "mem:digest": digest_of(operation)})
        branch.add("mem:Orientation", {"mem:number": 1, **_orientation(operation)}, operation)


def _orientation(operation: ops.Init) -> dict[str, Any]:
    voice = operation.voice
    spoken = {
        "mem:attention": voice.attention,
        "mem:uncertainty": voice.uncertainty,
        "mem:disagreement": voice.disagreement,
    }
    return {"mem:purpose": operation.purpose, "mem:commitment": operation.commitments, **spoken}


def orientation_of(branch: Branch, *, or_blank: bool = False) -> Record:
    """A fork may have lost it with an erased ancestor. It then decides nothing until it is given another."""
    if current := branch.latest("mem:Orientation"):
        return current
    if not or_blank:
        raise Erased(
            "erased", f"The orientation of {branch.name} was erased. Give it one with `rightful memory orient`."
        )
    return Record.of(branch.record.iri, "mem:Orientation", {"mem:number": 0, "mem:purpose": "(erased)"})


def orient(branch: Branch, operation: ops.Orient) -> None:
    approved, current = approval(branch), orientation_of(branch, or_blank=True)
    if operation.previous != current["mem:number"]:
        raise Inadmissible("stale", f"The orientation of {branch.name} is at version {current['mem:number']}.")
    revised = current.iri if operation.previous else None
    revision = {"mem:number": operation.previous + 1, "mem:revises": revised, "mem:reason": operation.reason}
    branch.add("mem:Orientation", revision | approved | _orientation(operation), operation)


def fork(run: Transaction) -> None:
    operation = read(run, ops.Fork)
    if _exists(run, operation):
        return
    parent = Branch(run, full_name(operation.parent))
    at = parent.version if operation.at is None else operation.at
    if not run.subject.name.startswith(f"{MEMORY}{parent.actor}/"):
        raise BadInput("other-actor", f"A fork of {parent.name} is {parent.actor}'s too. Others receive testimony.")
    if not 1 <= at <= parent.version or len(parent.lineage) > MAX_FORKS:
        message = f"{parent.name} has versions 1 to {parent.version}, and forks go {MAX_FORKS} deep at most."
        raise BadInput("bad-fork", message)
    origin = {"mem:actor": parent.record["mem:actor"], "mem:forkOf": parent.record.iri, "mem:forkedAt": at}
    open_branch(run, origin | {"mem:digest": digest_of(operation)})


def ground(branch: Branch, id: str) -> Record:
    """One of the branch's own records, or the algebra's evidence by its IRI."""
    if id.startswith(SCHEME) and Iri(id).kind == "Evidence":
        return branch.view.record(Iri(id))
    return branch.named(id, *GROUNDS)


def standing_grounds(branch: Branch, ids: Iterable[str]) -> tuple[Iri, ...]:
    records = {id: ground(branch, id) for id in ids}
    for id, record in records.items():
        if withdrawal_on(branch, record.iri):
            raise Inadmissible("missing-grounds", f"The ground {id!r} was withdrawn.")
    return tuple([record.iri for record in records.values()])


def retire(branch: Branch, operation: ops.Retire) -> None:
    retired = ground(branch, operation.ground)
    branch.add("mem:Retirement", {"core:withdraws": retired.iri, "core:description": operation.reason}, operation)


def model_named(branch: Branch, route: str) -> Record:
    return branch.latest("mem:Model", route) or branch.add("mem:Model", {"core:name": route})


def session(branch: Branch, operation: ops.Session) -> None:
    properties = {
        "mem:orientation": orientation_of(branch).iri,
        "mem:model": model_named(branch, operation.model).iri if operation.model else None,
        "mem:environment": operation.environment,
    }
    branch.add("mem:Session", properties, operation)


def _happened(text: str | None) -> datetime | None:
    try:
        return parse_time(text) if text else None
    except ValueError:
        raise BadInput("bad-time", f"{text!r} is not a time with a zone, such as 2026-03-02T14:05Z.") from None


def event_properties(branch: Branch, operation: ops.Event) -> dict[str, Any]:
    within = branch.named(operation.session, "mem:Session").iri if operation.session else None
    return {"mem:text": operation.text, "mem:happenedAt": _happened(operation.time), "mem:session": within}


def observe(branch: Branch, operation: ops.Observation) -> None:
    effect = branch.named(operation.of, "mem:Effect").iri if operation.of else None
    more = {"mem:source": operation.source, "mem:observes": effect}
    branch.add("mem:Observation", event_properties(branch, operation) | more, operation)


def effect(branch: Branch, operation: ops.Effect) -> None:
    decision = branch.named(operation.decision, "mem:Reply").iri if operation.decision else None
    branch.add("mem:Effect", event_properties(branch, operation) | {"mem:carriesOut": decision}, operation)


def relate(branch: Branch, operation: ops.Relationship) -> None:
    if not operation.participants:
        raise operation.error("participants", "name at least one.")
    more = {"mem:participant": operation.participants, "mem:scope": operation.scope}
    branch.add("mem:Relationship", event_properties(branch, operation) | more, operation)


def remember(branch: Branch, operation: ops.Episode) -> None:
    more = {
        "mem:choice": operation.choice,
        "mem:consequence": operation.consequence,
        "mem:limit": operation.limit,
        "prov:wasDerivedFrom": standing_grounds(branch, operation.grounds),
    }
    branch.add("mem:Episode", event_properties(branch, operation) | more, operation)


def predecessor(branch: Branch, operation: ops.Claim) -> Record | None:
    """The claim that an operation revises, which must be the current one."""
    named = branch.named(operation.revises, "mem:Belief") if operation.revises else None
    if named and (named["mem:topic"], named["mem:scope"]) != (operation.topic, operation.scope):
        raise Inadmissible("other-scope", "A revision keeps its topic and scope. Another scope is another claim.")
    current = branch.latest("mem:Belief", operation.topic, operation.scope)
    if current and (named is None or named.iri != current.iri):
        raise Inadmissible("stale", f"The current claim is {current['mem:id']!r}. Read it, and revise that one.")
    return current


def claim_grounds(branch: Branch, operation: ops.Claim) -> tuple[Iri, ...]:
    grounds = standing_grounds(branch, operation.grounds)
    if operation.status in ("supported", "refuted") and not grounds:
        raise Inadmissible("missing-grounds", f"A claim that is {operation.status} needs a ground.")
    return grounds


def claim_properties(operation: ops.Claim) -> dict[str, Any]:
    """What a claim says, whether it is made or only proposed."""
    return {
        "mem:topic": operation.topic,
        "mem:scope": operation.scope,
        "mem:status": operation.status,
        "mem:application": operation.application,
    }


def claim(branch: Branch, operation: ops.Claim) -> None:
    current, grounds = predecessor(branch, operation), claim_grounds(branch, operation)
    properties = event_properties(branch, operation) | claim_properties(operation) | {"prov:wasDerivedFrom": grounds}
    believe(branch, properties, current, {"mem:reason": operation.reason}, operation)


def believe(
    branch: Branch,
    properties: dict[str, Any],
    current: Record | None,
    why: dict[str, Any],
    operation: Operation | None = None,
) -> Record:
    """The one law of revision. The claim before stays, as history and not as a ground; `why` describes the revision."""
    place = {"mem:number": current["mem:number"] + 1 if current else 1, "mem:revises": current.iri if current else None}
    belief = branch.add("mem:Belief", properties | place, operation)
    if current:
        branch.add("mem:Revision", {"mem:before": current.iri, "mem:after": belief.iri, "core:by": branch.actor, **why})
    return belief
