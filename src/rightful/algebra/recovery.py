"""After a withdrawal, the next run first clears its subject's live state of all that rested on it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from rightful.algebra import aggregation
from rightful.algebra.claims import STANCES
from rightful.algebra.context import Grounding, recency_order
from rightful.algebra.features import aggregate_calls
from rightful.algebra.votes import Ballot
from rightful.algebra.windows import Tally, Window
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.provenance.withdrawals import Withdrawals, withdraw


def supersede(run: Transaction, raw: Record, key: str, now: datetime) -> bool:
    """Of two rows with one key, withdraw the earlier. Whether that leaves the new one standing."""
    holder = run.get_record("raw", group=f"key/{key}")
    standing = holder is None or holder["alg:time"] <= raw["alg:time"]
    if holder:
        old, new = (holder, raw) if standing else (raw, holder)
        withdraw(run, old.iri, f"Superseded by {new['alg:file']} line {new['alg:line']}.", now, instead=new.iri)
    if standing:
        run.set_state("raw", raw.iri, f"key/{key}")
    return standing


def recover(grounding: Grounding) -> Withdrawals:
    run = grounding.run
    withdrawals = Withdrawals(run, run.subject.name)
    if not withdrawals.acknowledge(run):
        return withdrawals
    live = {slot: run.record(iri) for slot, iri in sorted(run.state().items())}
    unfit = withdrawals.unfit(live.values())
    tallies = dict(_tallies(grounding))

    def fit(record: Record) -> bool:
        return not withdrawals.unfit([record])

    for slot, record in live.items():
        kind, _, name = slot.partition("/")
        if record.iri not in unfit:
            continue
        if kind == "window":
            window = Window(run, slot, tallies[slot])
            window.drop(lambda part: part.iri in unfit)
            window.save()
        elif kind == "acted":
            run.set_state(f"undermined/{name}", record.iri)
        elif kind in ("field", "claim", "recent", "sequence"):
            earlier = None
            if kind == "field":
                earlier = next(filter(fit, _earlier_values(run, record, f"field:{name}")), None)
            elif kind == "claim":
                earlier = _earlier_claim(run, record, withdrawals, fit)
            run.set_state(slot, earlier.iri if earlier else None)
    return withdrawals


def _tallies(grounding: Grounding) -> Iterable[tuple[str, Tally]]:
    yield aggregation.SLOT, Ballot(grounding.purpose)
    for feature in grounding.purpose.features.values():
        for call in aggregate_calls(grounding.run.view, grounding.purpose, feature):
            yield call.slot, call.measure


def _earlier_values(run: Transaction, item: Record, term: str) -> Iterator[Record]:
    while holders := [each for each in run.view.records(item.all("alg:follows")) if each.get(term) is not None]:
        item = max(holders, key=recency_order)
        yield item


def _earlier_claim(
    run: Transaction, claim: Record, withdrawals: Withdrawals, fit: Callable[[Record], bool]
) -> Record | None:
    """The revision that would stand had the withdrawn evidence never come, if that is known."""
    weighed: list[Record] = []
    while not fit(claim):
        if not claim.get("alg:revises") or (claim["alg:status"] == "active" and withdrawals.of(claim.iri)):
            return None
        if not withdrawals.of(claim.iri):
            weighed += filter(fit, run.view.records(iri for stance in STANCES for iri in claim.all(stance)))
        claim = run.record(claim["alg:revises"])
    return claim if all(item.iri in claim.grounds for item in weighed) else None
