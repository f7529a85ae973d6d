"""What outlasts a conversation: the idempotency keys that are used, and what each limit has spent.

It is one subject, so no two calls can spend the same. Only calls with a key or a limit read it. It knows keys and
scopes by their digests alone, so erasing a conversation leaves nothing of it here but amounts, and refunds nothing.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Context, Decimal

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate.calls import Call, folded, group, made_by
from rightful.gate.policy import Limit, ToolRule
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

SPENDING = "gate-spending"
RELEASED = "released"
"""On a conversation: the attempts that were reconciled as not done, whose keys are free again."""
SOLE_SPENDERS = "sole-spenders"
"""On a conversation: the latest attempt that spent each of its own limits, while only one principal has spent it."""
_KEYS, _LATEST = "keys", "latest"
_EXACT = Context(prec=700)  # Enough for any sum of doubles.


def _hidden(source: Transaction | View, name: str) -> str:
    return view_of(source).subject(SPENDING).digest(name.encode())[:16].hex()


def user_of(source: Transaction | View, key: str) -> Iri | None:
    """The attempt that has used a key up."""
    attempt = source.slot(_hidden(source, key), SPENDING, _KEYS)
    view = view_of(source)
    return None if not attempt or source.slot(attempt, view.subject_of(attempt), RELEASED) else attempt


@dataclass(frozen=True)
class Account:
    """One limit in one scope: its first `lapsed` charges are too old to count, and the others add up to `spent`."""

    name: str
    lapsed: int
    spent: Decimal

    def allows(self, amount: Decimal, limit: Limit) -> bool:
        return _EXACT.add(self.spent, amount) <= Decimal(str(limit.max))


def amount_of(limit: Limit, call: Call) -> Decimal | None:
    value = call.arguments.get(limit.sum) if limit.sum else 1
    return Decimal(str(value)) if type(value) in (int, float) and Decimal(str(value)) >= 0 else None


def account(run: Transaction, tool: ToolRule, limit: Limit, call: Call) -> Account:
    """Each charge carries the total up to it, so this reads a few of them however many there are."""
    entity = folded(call.name_in(tool.entity))
    scope = {"principal": call.principal, "conversation": call.conversation, "entity": entity}.get(limit.per)
    name = _hidden(run, group(tool.name, limit.name, limit.sum, limit.per, scope))
    if (latest := run.get_record(_LATEST, SPENDING, name)) is None:
        return Account(name, 0, Decimal(0))

    def nth(number: int) -> Record:
        found = run.get_record(str(number), SPENDING, name)
        assert found
        return found

    def counts(number: int) -> bool:
        return not limit.within or bool(run.received < nth(number)["prov:generatedAtTime"] + limit.within)

    # The last charge says where the window then began. It is further back only if the policy has widened it.
    low, end, step = latest["gate:lapsed"], latest["gate:sequence"] + 1, 1
    low = high = 0 if low and counts(low - 1) else low
    while high < end and not counts(high):
        low, high, step = high + 1, high + step, step * 2
    lapsed = bisect_left(range(end), True, low, min(high, end), key=counts)
    before = nth(lapsed - 1)["gate:total"] if lapsed else 0
    return Account(name, lapsed, _EXACT.subtract(Decimal(latest["gate:total"]), Decimal(before)))


def spends_alone(run: Transaction, account: Account, limit: Limit, call: Call) -> bool:
    """Say whether an account is known to hold nothing that another principal than the call's has spent."""
    if limit.per != "conversation":
        return limit.per == "principal"
    # Principals in one program may share a conversation.
    if not account.spent:
        return True
    attempt = run.slot(account.name, group=SOLE_SPENDERS)
    return attempt is not None and made_by(run.view, attempt, call.principal)


def charging(run: Transaction, attempt: Iri, keys: Iterable[str], amounts: Mapping[Account, Decimal]) -> Command:
    limits = [[each.name, each.lapsed, str(amount)] for each, amount in amounts.items()]
    content = {"attempt": attempt, "keys": [_hidden(run, key) for key in keys], "limits": limits}
    return Command("gate-charge", SPENDING, content, None, received_at(run.received))


def charge(run: Transaction) -> None:
    content, attempt = run.command.content, Iri(run.command.content["attempt"])
    if content["keys"]:
        run.mint_properties("gate:Charge", {"gate:attempt": attempt, "prov:generatedAtTime": run.received})
    for key in content["keys"]:
        run.set_state(key, attempt, _KEYS)
    for name, lapsed, amount in content["limits"]:
        number, total, time = _so_far(run.get_record(_LATEST, group=name), run.received)
        booked = {"gate:sequence": number, "gate:lapsed": lapsed, "gate:total": str(_EXACT.add(total, Decimal(amount)))}
        record = run.mint_properties("gate:Charge", {"gate:attempt": attempt, **booked, "prov:generatedAtTime": time})
        run.set_state(str(number), record.iri, name)
        run.set_state(_LATEST, record.iri, name)


def _so_far(latest: Record | None, now: datetime) -> tuple[int, Decimal, datetime]:
    """If the clock has stepped back, a charge takes the time of the last, and so counts for longer."""
    if latest is None:
        return 0, Decimal(0), now
    return latest["gate:sequence"] + 1, Decimal(latest["gate:total"]), max(now, latest["prov:generatedAtTime"])
