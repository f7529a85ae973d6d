"""What became of the rows of one `run`. Its size does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from rightful.algebra.outcomes import OUTCOMES, principal, step
from rightful.core.records import Record
from rightful.ledger.writer import Receipt


@dataclass
class Rejections:
    """All the rejections of one step for one reason, with the first as an example."""

    step: str
    reason: str
    count: int
    id: str
    file: str | None
    line: int | None
    message: str


class Fate(NamedTuple):
    """What a summary needs of one new row. Each action is its name and its IRI."""

    refused: bool
    outcome: str
    result: str
    actions: list[tuple[str, str]]
    rejections: list[Rejections]

    @staticmethod
    def of(receipt: Receipt, purpose: str) -> "Fate | None":
        """None for a row that the store had already."""
        if receipt.status != "committed":
            return None
        runs = receipt, *receipt.followed_by
        own = [each for each in runs if each.command.content["purpose"] == purpose]
        result = principal([record for each in own for record in each.records])
        fate = Fate(receipt.command.kind == "refuse", OUTCOMES.get(result.type, "noted"), result.iri, [], [])
        place = receipt.command.receipt.get("file"), receipt.command.receipt.get("line")
        for each in runs:
            other = each.command.content["purpose"]
            for record in each.records:
                if record.type == "alg:Action":
                    fate.actions.append((record["core:name"] + ("" if other == purpose else f" ({other})"), record.iri))
                elif record.type == "alg:Rejection" and _worth_telling(record):
                    why = step(record), record["alg:reason"]
                    fate.rejections.append(Rejections(*why, 1, record.iri, *place, record["core:description"]))
        return fate


def _worth_telling(rejection: Record) -> bool:
    """An unsupported claim is the ordinary case, and σ's rejection only repeats η's."""
    repeats = any(ground.kind == "Rejection" for ground in rejection.grounds)
    return rejection["alg:reason"] != "too-little-support" and not repeats


@dataclass
class Summary:
    """`outcomes` counts each new row once, by its main result. `refused` rows were kept but could not be evaluated."""

    purpose: str
    rows: int = 0
    new: int = 0
    duplicates: int = 0
    refused: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    actions: Counter[str] = field(default_factory=Counter)
    latest_action: str | None = None
    latest_result: str | None = None
    rejections: list[Rejections] = field(default_factory=list)

    def count(self, fate: Fate | None) -> None:
        self.rows += 1
        if fate is None:
            self.duplicates += 1
            return
        self.new += 1
        self.refused += fate.refused
        self.outcomes[fate.outcome] += 1
        self.latest_result = fate.result
        for name, iri in fate.actions:
            self.actions[name] += 1
            self.latest_action = iri
        for new in fate.rejections:
            if known := next((e for e in self.rejections if (e.step, e.reason) == (new.step, new.reason)), None):
                known.count += 1
            else:
                self.rejections.append(new)
