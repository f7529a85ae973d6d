"""Faults to plant in the product, each a change to one function's text. The model must notice every one."""

import inspect
import textwrap
from contextlib import contextmanager
from pkgutil import resolve_name

FAULTS = {
    "a failed call leaves older evidence": ("gate.effects:observe", "_forget(", 'content["failed"] or _forget('),
    "a failure frees its key": ("gate.effects:observe", 'accepted or not attempt.all("gate:uses")', "True"),
    "reconciling as done frees a key": ("gate.reconciliation:reconcile", "    if frees:", "    if True:"),
    "keys keep their case": ("gate.calls:folded", ".casefold()", ""),
    "retracted evidence stands": ("gate.grounds:_fault", "withdrawal_of(run, fact.iri)", "None"),
    "evidence stays fresh twice as long": ("gate.grounds:_fault", "+ kind.fresh_for", "+ 2 * kind.fresh_for"),
    "an action outlives its retracted reading": ("gate.emitted:check_emitted", ".unfit([action])", ".unfit([])"),
    "not-after is ignored": ("gate.grounds:_order", "if name in tried", "if False"),
    "a limit is spent one call early": ("gate.limits:Account.allows", "<=", "<"),
    "charges never lapse": ("gate.limits:account", "not limit.within or", "True or"),
    "principals share a limit": ("gate.limits:account", "call.principal", "None"),
    "an approval is not used up": ("gate.deciding:decide", 'run.set_state(exact, None, "answers")', "pass"),
    "an approval never expires": ("gate.deciding:_standing_answer", "(statement.expires)", "('2999-01-01T00:00Z')"),
    "a denial lapses at once": ("gate.deciding:_standing_answer", "is_open(request, run.received)", "False"),
    "a changed definition passes": ("gate.clauses:harness", "call.definition != tool.definition", "False"),
    "a changed provider stays bound": (
        "gate.clauses:_ruled",
        "(outcome, Allow)",
        "(outcome, Allow) or 'PROVIDER_' in outcome.reason",
    ),
    "a revoked artifact is authorized": (
        "gate.clauses:_ruled",
        "(outcome, Allow)",
        "(outcome, Allow) or 'ARTIFACT' in outcome.reason",
    ),
    "a revoked grant stands": (
        "gate.clauses:_ruled",
        "(outcome, Allow)",
        "(outcome, Allow) or 'REVOKED_GRANT' in outcome.reason",
    ),
    "a retired ground is sound": ("memory.validity:standing", "branch.withdrawal(each.iri)", "None"),
    "later dissent is overlooked": ("gate.clauses:_context", "bool(dissent and", "bool(None and"),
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
