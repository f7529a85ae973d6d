"""What each of this module's commands does."""

from rightful.algebra import approvals, chain, perception, registry
from rightful.algebra.arrows import registry as arrows
from rightful.ledger.transaction import Handlers

HANDLERS: Handlers = {
    "declare": registry.declare,
    "register": registry.register,
    "identify": registry.identify,
    "observe": chain.observe,
    "compose": chain.observe,
    "overhear": chain.observe,
    "transport": chain.receive,
    approvals.ANSWER.name: chain.answer,
    "subscribe": registry.subscribe,
    "declare-arrow": arrows.declare,
    "remove-arrow": arrows.remove,
    "refuse": perception.refuse,
}
