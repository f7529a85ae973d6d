"""The algebra: is there enough evidence, under this purpose, now?

A row becomes an action by a chain of operators. Each takes a context, reads its inputs by SPARQL, and is recorded as
a PROV activity with exactly one result. This package exports the operators, their results, and a `Sandbox` in which to
call them by hand.

| To learn                                    | Read                                                           |
|---------------------------------------------|----------------------------------------------------------------|
| What a purpose declares                     | `purposes/`, `variables.py`                                    |
| How rows and entities get into a store      | `service.py`, `ingestion/`, `perception.py`, `registry.py`     |
| How a purpose uses the user's own graph     | `binding.py`, `entity_iris.py`, `own_properties.py`            |
| How rules read the loads                    | `load_reader.py`                                               |
| What a row can rest on                      | `row_grounds.py`                                               |
| What is stored                              | `commands.py`, `handlers.py`, `state.py`, `records.py`         |
| The order in which the operators run        | `chain.py`, then `followups.py`                                |
| What each operator does                     | `operators/`, with `context.py`, `scope.py` and `results.py`   |
| What a case remembers between events        | `live_evidence.py`, `windows/`                                 |
| How people are asked                        | `approvals.py`                                                 |
| What ends a record, and what happens then   | `validity.py`, `recovery.py`, `erasure.py`                     |
| How meaning passes between purposes         | `arrows/`                                                      |
| How a result is explained                   | `explain.py`, `as_of.py`, `traces/`, `derived.py`              |
| The text of the rules that it applied       | `rule_texts.py`                                                |
| How a changed purpose is tried on the past  | `what_if/`                                                     |
"""

from rightful.algebra.context import Context
from rightful.algebra.operators.actions import ReadyMeaning, action_ready, select_action
from rightful.algebra.operators.aggregation import aggregate
from rightful.algebra.operators.claims import form_claim
from rightful.algebra.operators.contexts import assemble_context, project_context
from rightful.algebra.operators.evidence import admit
from rightful.algebra.operators.features import compute_feature
from rightful.algebra.operators.meaning import interpret
from rightful.algebra.operators.signals import rewrap, signal
from rightful.algebra.operators.transport import transport
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import Control, Emission, NoReading, NoSignal, Rejection
from rightful.algebra.sandbox import Sandbox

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
