"""The handler of each of core's commands, by its kind. `ledger/handlers.py` finds this table through the registry."""

from rightful.ledger import signing, withdrawals
from rightful.ledger.erasure import partial as partial_erasure
from rightful.ledger.erasure.command import record_erasure
from rightful.ledger.loads import commands as loads
from rightful.ledger.transaction import handler_table, handles
from rightful.provenance.tokens import issuing as tokens

HANDLERS = handler_table(
    ("retract", withdrawals.retract),
    ("erase", record_erasure),
    ("erasure-notice", partial_erasure.give_notice),
    handles(signing.ENROL, signing.enrol),
    ("token", tokens.issue),
    handles(loads.PART, loads.keep_part),
    handles(loads.LOAD, loads.put_in_force),
    handles(loads.LIST, loads.list_name),
)
