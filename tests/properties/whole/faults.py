"""Faults to plant in the product, each a change to one function's text. The model must notice every one."""

import inspect
import textwrap
from contextlib import contextmanager
from pkgutil import resolve_name

FAULTS = {
    "a failed call leaves older evidence": (
        "gate.outcomes:observe",
        "evidence.forget(",
        'content["failed"] or evidence.forget(',
    ),
    "a failure frees its key": ("gate.outcomes:observe", "accepted or not attempt.uses", "True"),
    "reconciling as done frees a key": ("gate.reconciliation:reconcile", "    if frees:", "    if True:"),
    "keys keep their case": ("gate.calls:normalize_name", ".casefold()", ""),
    "retracted evidence stands": (
        "gate.evidence:why_not_standing",
        "Validity(transaction).ending_of(fact.iri)",
        "None",
    ),
    "evidence stays fresh twice as long": (
        "gate.evidence:why_not_standing",
        "expiry_after(kind.fresh_for",
        "expiry_after(2 * kind.fresh_for",
    ),
    "an action outlives its retracted reading": ("gate.clauses.emitted:_faults", ".stands(action)", ".stands"),
    "not-after is ignored": ("gate.clauses.order:_does_not_come_after", "if attempt:", "if False:"),
    "a limit is spent one call early": ("gate.charges:Account.allows", "<=", "<"),
    "charges never lapse": ("gate.charges:read_account", "if not window:", "if True:"),
    "principals share a limit": ("gate.clauses.limits:_scope", "call.principal", "None"),
    "an approval is not used up": (
        "gate.deciding:_update_requests",
        "life_cycle.forget_answer(transaction, REQUESTS, call=slot)",
        "pass",
    ),
    "an approval never expires": (
        "provenance.approvals.life_cycle:_stands",
        "(statement.expires)",
        "('2999-01-01T00:00Z')",
    ),
    "a denial lapses at once": (
        "provenance.approvals.life_cycle:_stands",
        "not has_expired(kind, request, now)",
        "False",
    ),
    "a changed definition passes": (
        "gate.clauses.mode:ModeCheck.evaluate",
        "call.definition != tool.definition",
        "False",
    ),
    "a changed provider stays bound": (
        "gate.clauses.contract:finding_of",
        "(outcome, Allow)",
        "(outcome, Allow) or 'PROVIDER_' in outcome.reason",
    ),
    "a revoked artifact is authorized": (
        "gate.clauses.contract:finding_of",
        "(outcome, Allow)",
        "(outcome, Allow) or 'ARTIFACT' in outcome.reason",
    ),
    "a revoked grant stands": (
        "gate.clauses.contract:finding_of",
        "(outcome, Allow)",
        "(outcome, Allow) or 'REVOKED_GRANT' in outcome.reason",
    ),
    "a retired ground is sound": ("memory.validity:standing", "validity.ending_of(ground.iri)", "None"),
    "later dissent is overlooked": ("gate.clauses.context:_faults", "if dissent and", "if None and"),
}


@contextmanager
def planted(fault):
    name, old, new = FAULTS[fault]
    function, compiled = resolve_name(f"rightful.{name}"), {}
    text, code = textwrap.dedent(inspect.getsource(function)), function.__code__
    assert old in text, f"{name} no longer has {old!r}"
    exec(text.replace(old, new), function.__globals__, compiled)
    function.__code__ = compiled[function.__name__].__code__
    try:
        yield
    finally:
        function.__code__ = code
