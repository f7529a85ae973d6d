"""The algebra: is there enough evidence, under this purpose, now?

Each operator takes a context, reads a frame of its inputs by SPARQL, and is recorded as a PROV activity.
"""

from rightful.algebra.actions import ReadyMeaning, action_ready, select_action
from rightful.algebra.aggregation import aggregate
from rightful.algebra.claims import form_claim
from rightful.algebra.context import Context, assemble_context, project_context
from rightful.algebra.evidence import admit
from rightful.algebra.features import compute_feature
from rightful.algebra.meaning import interpret, signal
from rightful.algebra.purpose import Purpose
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.results import Control, Emission, NoReading, NoSignal, Rejection
from rightful.algebra.sandbox import Sandbox
from rightful.algebra.transport import rewrap, transport

__all__ = [
    "Context",
    "Control",
    "Emission",
    "NoReading",
    "NoSignal",
    "Purpose",
    "ReadyMeaning",
    "Rejection",
    "Sandbox",
    "action_ready",
    "admit",
    "aggregate",
    "assemble_context",
    "compute_feature",
    "form_claim",
    "interpret",
    "load_purpose",
    "project_context",
    "rewrap",
    "select_action",
    "signal",
    "transport",
]
