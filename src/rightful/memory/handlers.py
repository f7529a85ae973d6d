"""What each of this module's commands does."""

from collections.abc import Callable
from typing import Any

from rightful.ledger.transaction import Handlers
from rightful.memory import candidates, checks, criteria, decisions, exchange, transitions
from rightful.memory import operations as ops
from rightful.memory.branches import Branch
from rightful.memory.handoff import importer as arrivals

TRANSITIONS: dict[str, tuple[type[ops.Operation], Callable[[Branch, Any], object]]] = {
    "observation": (ops.Observation, transitions.observe),
    "testimony": (ops.Testimony, exchange.hear),
    "effect": (ops.Effect, transitions.effect),
    "claim": (ops.Claim, transitions.claim),
    "relationship": (ops.Relationship, transitions.relate),
    "episode": (ops.Episode, transitions.remember),
    "session": (ops.Session, transitions.session),
    "check": (checks.Check, checks.check),
    "retire": (ops.Retire, transitions.retire),
    "orient": (ops.Orient, transitions.orient),
    "criterion": (criteria.Criterion, criteria.adopt),
    "witness": (criteria.Witness, criteria.witness),
    "assess": (criteria.Assess, criteria.assess),
    "propose": (candidates.Propose, candidates.propose),
    "accept": (candidates.Accept, candidates.accept),
    "reject": (candidates.Reject, candidates.reject),
}
"""The operations on a branch that exists, by name."""
OPERATIONS: dict[str, type[ops.Operation]] = {
    "init": ops.Init,
    "fork": ops.Fork,
    **{name: form for name, (form, _) in TRANSITIONS.items()},
}
SIGNED = {"orient", "criterion"}
"""The operations that a steward signs."""

HANDLERS: Handlers = {
    "memory-init": transitions.init,
    "memory-fork": transitions.fork,
    "memory-merge": exchange.merge,
    "memory-decision": decisions.decide,
    "memory-import": arrivals.receive,
    **{f"memory-{name}": transitions.transition(*parts) for name, parts in TRANSITIONS.items()},
}
