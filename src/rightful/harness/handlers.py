"""What each of this module's commands does."""

from rightful.harness import recording, turns
from rightful.ledger.transaction import Handlers

HANDLERS: Handlers = {
    "harness-import": recording.record_run,
    "harness-span": recording.record_span,
    "harness-trace": recording.record_trace,
    "harness-step": turns.take_step,
}
