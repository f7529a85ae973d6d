"""What each of the ledger's own commands does."""

from rightful.ledger import erasure, partial_erasure, signing, tokens, withdrawals
from rightful.ledger.run import Handlers

HANDLERS: Handlers = {
    "retract": withdrawals.retract,
    "erase": erasure.erase,
    "erasure-notice": partial_erasure.give_notice,
    "enrol": signing.enrol,
    "token": tokens.issue,
}
