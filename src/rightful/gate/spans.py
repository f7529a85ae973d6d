"""A decision as an OpenTelemetry span. It is made once the decision is over, so it can change nothing of it.

Clauses and errors quote a call's arguments, so by default a span has names and ids, and none of their words.
"""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rightful.core import tracing
from rightful.core.errors import RightfulError
from rightful.core.records import Record
from rightful.gate import records as stored
from rightful.gate.conversations import is_unnamed
from rightful.gate.tool_names import public_name
from rightful.gate.verdicts import Verdict, of_class
from rightful.ledger.session import Session
from rightful.ledger.shared_commits import after_commit

if TYPE_CHECKING:
    from opentelemetry.util.types import AttributeValue

ARGUMENTS_VARIABLE = "RIGHTFUL_TRACE_ARGUMENTS"
"""Setting this variable to 1 adds a call's arguments, as they are stored, and the reasons for which it was stopped."""

Attributes: TypeAlias = "dict[str, AttributeValue]"


class Decided(NamedTuple):
    """A verdict, with the records of its entry."""

    verdict: Verdict
    records: Sequence[Record]


def traced(decide: Callable[[], Decided], *, session: Session, tool: str) -> Verdict:
    """Make a decision, and then its span if anybody collects spans. A dry run has none."""
    started = time.time_ns()
    try:
        decided = decide()
    except Exception as error:
        after_commit(partial(_record, error, session=session, tool=tool, started=started))
        raise
    after_commit(partial(_record, decided, session=session, tool=tool, started=started))
    return decided.verdict


def _record(
    ending: Decided | Exception, failure: Exception | None, *, session: Session, tool: str, started: int
) -> None:
    """Make the span of a decision, or of the failure of the commit that it shared."""
    ending = failure or ending
    try:
        tracer = tracing.tracer()
        if tracer is None or session.is_dry_run:
            return
        from opentelemetry.trace import StatusCode

        ended = time.time_ns()
        name = public_name(str(tool))
        attributes: Attributes = {"gen_ai.operation.name": tracing.DECISION_OPERATION, "gen_ai.tool.name": name}
        if isinstance(ending, Decided):
            attributes |= _attributes_of(ending, session)
        else:
            attributes["error.type"] = ending.code if isinstance(ending, RightfulError) else type(ending).__name__
        span = tracer.start_span(f"{tracing.DECISION_OPERATION} {name}", attributes=attributes, start_time=started)
        if isinstance(ending, Exception):
            span.set_status(StatusCode.ERROR)
        span.end(ended)
    except Exception as error:
        import logging

        logging.getLogger("rightful.gate").warning("A decision's span was lost to %s.", type(error).__name__)


def _attributes_of(decided: Decided, session: Session) -> Attributes:
    verdict = decided.verdict
    (intent,) = of_class(stored.Intent, decided.records)
    (judgement,) = of_class(stored.Judgement, decided.records)
    failed = [clause for clause in of_class(stored.Clause, decided.records) if clause.state in ("fail", "unknown")]
    attributes: Attributes = {
        "gen_ai.agent.name": intent.principal,
        "rightful.outcome": verdict.outcome,
        "rightful.shadow": verdict.shadow,
        "rightful.policy": session.view().record(judgement.policy).version,
        "rightful.record": str(verdict.id),
    }
    where_known: Attributes = {
        "gen_ai.conversation.id": "" if is_unnamed(intent.conversation) else intent.conversation,
        "rightful.attempt": str(verdict.attempt or ""),
        "rightful.request": str(verdict.request or ""),
        "rightful.failed_clauses": [clause.name for clause in failed],
        "rightful.failed_rules": [rule for clause in failed for rule in clause.failed_rule],
    }
    if os.environ.get(ARGUMENTS_VARIABLE) == "1":
        where_known["gen_ai.tool.call.arguments"] = intent.arguments
        where_known["rightful.reasons"] = verdict.reasons
    return attributes | {key: value for key, value in where_known.items() if value}
