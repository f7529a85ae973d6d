"""Takes credentials out of a request without changing its answer.

A request is decided, and replayed, on what is stored. So a value stays only if the answer would differ without it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any

from rightful.contracts import issuance
from rightful.contracts.authorization import authorize, policy_cut
from rightful.contracts.decisions import contract_permits
from rightful.contracts.grants import authority_cut
from rightful.contracts.requests import Request
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.redaction import blanked, redacted
from rightful.ledger.reasons import MAX_NAME
from rightful.ledger.view import View

MAX_TRIALS = 64
"""How many parts of a request are tried one by one. Each trial evaluates the policies."""


def without_credentials(request: Request, view: View, *, contract: Record | None, now: datetime) -> Request:
    """Give the request to decide and store, which has the same answer as the exact one.

    Raises BadInput if the answer depends on one of more than `MAX_TRIALS` credentials.
    """
    shown = Request(
        principal=request.principal,
        action=request.action,
        resource=redacted(request.resource)[:MAX_NAME],
        context=_with_types(request.context, redacted(request.context)),
        cedar=_with_types(request.cedar, redacted(request.cedar)),
    )
    if shown == request:
        return request
    answer = partial(_answer, view=view, contract=contract, now=now)
    expected = answer(request)
    if answer(shown) == expected:
        return shown
    kept = asdict(request)
    differences = list(_differences(kept, asdict(shown)))
    if len(differences) > MAX_TRIALS:
        message = f"A request may hold {MAX_TRIALS} credentials at most if a policy reads one. Leave out the others."
        raise BadInput("too-large", message)
    for holder, key, hidden in differences:
        exact = holder[key]
        holder[key] = hidden
        if answer(Request(**kept)) != expected:
            holder[key] = exact
    return Request(**kept)


def _answer(request: Request, *, view: View, contract: Record | None, now: datetime) -> list[str]:
    """Give the reason for each part of the answer that reads the request. A reason implies its outcome."""
    policies = policy_cut(view, request.action, contract)
    reasons = [authorize(authority_cut(view, request), policies, request, now).reason]
    if contract:
        issued = next(iter(issuance.issuances_of(view, contract)), None)
        reasons.append(contract_permits(contract, issued, request).reason)
    return reasons


def _with_types(exact: Any, shown: Any) -> Any:
    """Give back their types to the numbers, lists and objects that became a text. A schema would refuse them."""
    if isinstance(exact, Mapping) and isinstance(shown, Mapping):
        return {key: _with_types(member, shown[key]) for member, key in zip(exact.values(), shown, strict=True)}
    if isinstance(exact, list) and isinstance(shown, list):
        return list(map(_with_types, exact, shown))
    if isinstance(shown, str) and not isinstance(exact, str):
        return blanked(exact)
    return shown


def _differences(exact: Any, shown: Any) -> Iterator[tuple[Any, str | int, Any]]:
    """Give each object or list of `exact` in which a value differs, with its key and what `shown` has there."""
    keys = list(exact) if isinstance(exact, dict) else range(len(exact))
    for key in keys:
        member = exact[key]
        if isinstance(member, list) or (isinstance(member, dict) and member.keys() == shown[key].keys()):
            yield from _differences(member, shown[key])
        elif member != shown[key]:
            yield exact, key, shown[key]
