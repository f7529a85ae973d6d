"""What became of the rows of one `run`. Its size does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field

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

    def count(self, receipt: Receipt) -> None:
        self.rows += 1
        if receipt.status != "committed":
            self.duplicates += 1
            return
        self.new += 1
        self.refused += receipt.command.kind == "refuse"
        own = [each for each in (receipt, *receipt.followed_by) if each.command.content["purpose"] == self.purpose]
        result = principal([record for each in own for record in each.records])
        self.outcomes[OUTCOMES.get(result.type, "noted")] += 1
        self.latest_result = result.iri
        for each in (receipt, *receipt.followed_by):
            other = each.command.content["purpose"]
            for record in each.records:
                if record.type == "alg:Action":
                    self.actions[record["core:name"] + ("" if other == self.purpose else f" ({other})")] += 1
                    self.latest_action = record.iri
                elif record.type == "alg:Rejection":
                    self._rejected(record, receipt)

    def _rejected(self, record: Record, receipt: Receipt) -> None:
        key = step(record), record["alg:reason"]
        # An unsupported claim is the ordinary case, and σ's rejection only repeats η's.
        if key[1] == "too-little-support" or any(ground.kind == "Rejection" for ground in record.grounds):
            return
        if known := next((each for each in self.rejections if (each.step, each.reason) == key), None):
            known.count += 1
        else:
            place = receipt.command.receipt.get("file"), receipt.command.receipt.get("line")
            self.rejections.append(Rejections(*key, 1, record.iri, *place, record["core:description"]))
