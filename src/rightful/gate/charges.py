"""What an attempt spends: its idempotency keys, and an amount on the account of each of its limits.

Each charge carries its account's total up to it, so a decision reads only a few, however many there are.
"""

from bisect import bisect_left
from collections.abc import Callable
from datetime import timedelta
from decimal import Context, Decimal
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.commands import CHARGE, ChargeContent
from rightful.ledger.command import received_at
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import has_expired

_EXACT = Context(prec=700)  # Enough for any sum of doubles.


class Account(NamedTuple):
    """One limit in one scope."""

    name: str
    """A digest."""
    lapsed: int
    """How many of its first charges are too old to count."""
    spent: Decimal
    """The sum of the others."""

    def allows(self, amount: Decimal, most: float) -> bool:
        """Say whether one more amount stays within a limit."""
        return _EXACT.add(self.spent, amount) <= Decimal(str(most))


class Bill:
    """What a call spends if it runs. The checks fill it in."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.amounts: dict[Account, Decimal] = {}
        self.spends_alone: dict[Account, bool] = {}
        """For each of the conversation's own accounts, whether no other principal has spent it."""


def read_account(transaction: Transaction, name: str, window: timedelta | None) -> Account:
    """Add up the charges that count now: those within the window, or with no window all of them."""
    digest = state.spending_digest(transaction, name)
    latest_iri = state.latest_charge(transaction, digest)
    if latest_iri is None:
        return Account(name=digest, lapsed=0, spent=Decimal(0))
    latest = transaction.record(latest_iri)

    def numbered(number: int) -> records.Charge:
        iri = state.numbered_charge(transaction, digest, number)
        assert iri, "an account's charges are numbered without a gap"
        return transaction.record(iri)

    def counts(number: int) -> bool:
        if not window:
            return True
        return not has_expired(numbered(number).generated_at_time + window, transaction.received)

    assert latest.lapsed is not None, "a charge on an account says how many had lapsed"
    lapsed = _first_that_counts(counts, guess=latest.lapsed, end=_number_after(latest))
    lapsed_total = Decimal(0)
    if lapsed:
        lapsed_total = _total_of(numbered(lapsed - 1))
    return Account(name=digest, lapsed=lapsed, spent=_EXACT.subtract(_total_of(latest), lapsed_total))


def _first_that_counts(counts: Callable[[int], bool], *, guess: int, end: int) -> int:
    """Find the number of the first charge that counts, or `end` if none does.

    The guess is where the window began at the last charge. The answer is seldom far beyond it, so the search takes
    steps that double, and then bisects the last step.
    """
    low = guess
    if guess and counts(guess - 1):
        # The policy has widened the window.
        low = 0
    high = low
    step = 1
    while high < end and not counts(high):
        low = high + 1
        high += step
        step *= 2
    return bisect_left(range(end), True, lo=low, hi=min(high, end), key=counts)


def _total_of(charge: records.Charge) -> Decimal:
    assert charge.total is not None, "a charge on an account has a total"
    return Decimal(charge.total)


def _number_after(charge: records.Charge) -> int:
    assert charge.sequence is not None, "a charge on an account has a number"
    return charge.sequence + 1


def send_bill(transaction: Transaction, attempt: Iri[records.Attempt], bill: Bill) -> None:
    """Add the command that books a bill, so that it commits together with the attempt."""
    for account, alone in bill.spends_alone.items():
        state.set_sole_spender(transaction, account.name, attempt if alone else None)
    if not (bill.keys or bill.amounts):
        return
    content = ChargeContent(
        attempt=attempt,
        keys=[state.spending_digest(transaction, key) for key in bill.keys],
        limits=[(account.name, account.lapsed, str(amount)) for account, amount in bill.amounts.items()],
    )
    transaction.next.append(CHARGE.command(state.SPENDING, content, receipt=received_at(transaction.received)))


def charge(transaction: Transaction[ChargeContent]) -> None:
    """Write one charge for all of an attempt's keys, and one for each of its limits."""
    content = transaction.command.content
    attempt: Iri[records.Attempt] = Iri(content["attempt"])
    if content["keys"]:
        transaction.mint(records.Charge(attempt=attempt, generated_at_time=transaction.received))
    for digest in content["keys"]:
        state.use_key(transaction, digest, attempt)
    for account, lapsed, amount in content["limits"]:
        _charge_account(transaction, attempt, account=account, lapsed=lapsed, amount=Decimal(amount))


def _charge_account(
    transaction: Transaction, attempt: Iri[records.Attempt], *, account: str, lapsed: int, amount: Decimal
) -> None:
    number = 0
    total_before = Decimal(0)
    time = transaction.received
    if latest_iri := state.latest_charge(transaction, account):
        latest = transaction.record(latest_iri)
        number = _number_after(latest)
        total_before = _total_of(latest)
        # If the clock has stepped back, the charge takes the time of the last, and so counts for longer.
        time = max(time, latest.generated_at_time)
    total = _EXACT.add(total_before, amount)
    record = records.Charge(attempt=attempt, sequence=number, lapsed=lapsed, total=str(total), generated_at_time=time)
    state.add_charge(transaction, account, transaction.mint(record))
