"""What an attempt spends: its idempotency keys, the evidence that it uses up, and an amount on each limit's account.

Each charge carries its account's total up to it, so a decision reads only a few, however many there are.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Context, Decimal
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.commands import CHARGE, SETTLE, ChargeContent, Ending, SettleContent
from rightful.gate.evidence import marks
from rightful.journal.journal import Journal
from rightful.ledger.command import received_at
from rightful.ledger.ids import locate
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import has_expired

_EXACT = Context(prec=700)  # Enough for any sum of doubles.


class Account(NamedTuple):
    """What is spent of one tool's argument, or of its calls, in one scope."""

    name: str
    """A digest."""
    lapsed: int
    """How many of its first charges are too old to count."""
    spent: Decimal
    """The sum of the others, apart from those that were released."""

    def allows(self, amount: Decimal, most: Decimal) -> bool:
        """Say whether one more amount stays within a limit."""
        return _EXACT.add(self.spent, amount) <= most

    def also(self, spent: Decimal) -> "Account":
        """Count what was spent on another account too."""
        return self._replace(spent=_EXACT.add(self.spent, spent))


class Bill:
    """What a call spends if it runs. The checks fill it in."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.amounts: dict[str, tuple[Account, Decimal]] = {}
        """By the account's name. Limits that differ only in their window or their bound share one."""
        self.provisional: dict[str, Ending] = {}
        """By an account's name, the ending that gives its charge back, if any does."""
        self.spends_alone: dict[str, bool] = {}
        """For each of the conversation's own accounts, whether no other principal has spent it."""
        self.marks: list[str] = []
        """The keys whose evidence it uses up."""
        self.settles_at: datetime | None = None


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
    spent = _EXACT.subtract(_total_of(latest), lapsed_total)
    for number, release in state.releases_on(transaction, digest).items():
        if number >= lapsed:
            spent = _EXACT.subtract(spent, Decimal(transaction.record(release).amount))
    return Account(name=digest, lapsed=lapsed, spent=spent)


def _first_that_counts(counts: Callable[[int], bool], *, guess: int, end: int) -> int:
    """Find the number of the first charge that counts, or `end` if none does.

    The guess is where the window began at the last charge. The answer is seldom far beyond it, so the search takes
    steps that double, and then bisects the last step.
    """
    low = guess
    if guess and counts(guess - 1):
        # This window is wider than that of the last charge.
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
        state.set_sole_spender(transaction, account, attempt if alone else None)
    if not (bill.keys or bill.amounts or bill.marks):
        return
    content = ChargeContent(
        attempt=attempt,
        keys=[state.spending_digest(transaction, key) for key in bill.keys],
        limits=[(account.name, account.lapsed, str(amount)) for account, amount in bill.amounts.values()],
        marks=bill.marks,
        settles_at=bill.settles_at.isoformat() if bill.settles_at else None,
    )
    if bill.provisional:
        content["provisional"] = bill.provisional
    transaction.next.append(CHARGE.command(state.SPENDING, content, receipt=received_at(transaction.received)))


def charge(transaction: Transaction[ChargeContent]) -> None:
    """Write one charge for all of an attempt's keys, one for each of its accounts, and its marks."""
    content = transaction.command.content
    attempt: Iri[records.Attempt] = Iri(content["attempt"])
    if content["keys"]:
        transaction.mint(records.Charge(attempt=attempt, generated_at_time=transaction.received))
    for digest in content["keys"]:
        state.use_key(transaction, digest, attempt)
    for account, lapsed, amount in content["limits"]:
        booked = _charge_account(transaction, attempt, account=account, lapsed=lapsed, amount=Decimal(amount))
        if ending := content.get("provisional", {}).get(account):
            state.add_provisional_charge(transaction, booked, account=account, ending=ending)
    if content["settles_at"]:
        marks.begin(transaction, attempt, content["marks"], until=datetime.fromisoformat(content["settles_at"]))


def _charge_account(
    transaction: Transaction, attempt: Iri[records.Attempt], *, account: str, lapsed: int, amount: Decimal
) -> records.Charge:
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
    return record


def charges_of(journal: Journal, attempt: Iri[records.Attempt]) -> list[tuple[str, int, str]]:
    """List the account, the number and the amount of each charge that an attempt made. It must have been billed."""
    judged = journal.entry(attempt.transaction)
    assert judged
    # The bill is committed with the attempt, so only what other streams commit meanwhile can lie between them.
    for entry in journal.entries(after=judged.position):
        bill = CHARGE.stored_in(entry.body)
        if bill is None or bill.content["attempt"] != attempt:
            continue
        booked, _ = locate(journal, entry.header.transaction)
        numbers = [charge.sequence for charge in booked if isinstance(charge, records.Charge)]
        on_accounts = [number for number in numbers if number is not None]
        limits = zip(bill.content["limits"], on_accounts, strict=True)
        return [(account, number, amount) for (account, _, amount), number in limits]
    return []


def send_settlement(
    transaction: Transaction,
    attempt: records.Attempt,
    *,
    charges: Sequence[tuple[str, int, str]] = (),
    ending: Ending | None = None,
) -> None:
    """Add the command that ends an attempt's marks and gives back some charges, to commit with this transaction.

    With an `ending`, those are the provisional charges that it gives back.
    """
    if not (attempt.marks or charges or ending):
        return
    content = SettleContent(attempt=attempt.iri, marks=sorted(attempt.marks), charges=list(charges))
    if ending:
        content["ending"] = ending
    transaction.next.append(SETTLE.command(state.SPENDING, content, receipt=received_at(transaction.received)))


def settle(transaction: Transaction[SettleContent]) -> None:
    """Write that an attempt has ended, and release each of the charges that the command gives back."""
    content = transaction.command.content
    attempt: Iri[records.Attempt] = Iri(content["attempt"])
    if content["marks"]:
        marks.end(transaction, attempt, content["marks"])
    for account, number, amount in content["charges"]:
        booked = state.numbered_charge(transaction, account, number)
        # A charge that was taken back has left its number to another.
        if booked and transaction.record(booked).attempt == attempt:
            state.add_release(transaction, account, number, _mint_release(transaction, attempt, amount))
    if ending := content.get("ending"):
        for account, iri in state.take_provisional_charges(transaction, attempt, ending=ending).items():
            _take_back(transaction, account, transaction.record(iri))


def _mint_release(transaction: Transaction, attempt: Iri[records.Attempt], amount: str) -> records.Release:
    return transaction.mint(records.Release(attempt=attempt, amount=amount, generated_at_time=transaction.received))


def _take_back(transaction: Transaction, account: str, booked: records.Charge) -> None:
    """Release a provisional charge."""
    number = _number_after(booked) - 1
    amount = _total_of(booked)
    if before := state.numbered_charge(transaction, account, number - 1):
        amount = _EXACT.subtract(amount, _total_of(transaction.record(before)))
    release = _mint_release(transaction, booked.attempt, str(amount))
    if state.latest_charge(transaction, account) == booked.iri:
        # This may happen on most calls, and every decision reads all of an account's releases. So it leaves none.
        state.drop_latest_charge(transaction, account, number)
    else:
        state.add_release(transaction, account, number, release)
