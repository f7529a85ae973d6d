"""The `fines` example, against a calculation on the CSV that shares no code with Rightful."""

import csv
import gzip
import random
from collections import defaultdict
from datetime import date
from decimal import Decimal

from rightful.core.resources import EXAMPLES

PURPOSE = EXAMPLES / "fines" / "purpose.yaml"
LOG = "traffic-fines/traffic_fines.csv.gz"


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def verdicts(row, earlier):
    """Whether each action is called for by one row, given the rows of its case that come before it."""
    days_since = {
        each["activity"]: (date.fromisoformat(row["timestamp"][:10]) - date.fromisoformat(each["timestamp"][:10])).days
        for each in earlier
    }

    def sums(column):
        return [Decimal(each[column]) for each in earlier if each[column]] or [0]

    paid = max(sums("totalpaymentamount")) >= sums("amount")[-1] + sum(sums("expense"))
    notice = days_since.get("Insert Fine Notification")
    match row["activity"]:
        case "Send Fine":
            return {f"flag-sent-after-{limit}-days": days_since["Create Fine"] > limit for limit in (90, 150)}
        case "Add penalty":
            return {"flag-penalty-early": notice is None or notice < 60, "flag-penalty-paid": paid}
        case "Insert Date Appeal to Prefecture":
            return {"flag-appeal-late": notice is not None and notice > 60}
        case "Send for Credit Collection":
            dismissed = any(each["dismissal"] in ("#", "G") for each in earlier)
            decided = dismissed or any("Result Appeal" in activity for activity in days_since)
            flags = {
                "flag-collection-unnotified": notice is None,
                "flag-collection-paid": paid,
                "flag-collection-dismissed": dismissed,
                "flag-collection-in-appeal": "Insert Date Appeal to Prefecture" in days_since and not decided,
            }
            return flags | {"collect": not any(flags.values())}
    return {}


def calculated(rows):
    """The cases of each action, sorted."""
    histories, cases = defaultdict(list), defaultdict(list)
    for row in rows:
        for action, called_for in verdicts(row, histories[row["case_id"]]).items():
            if called_for:
                cases[action].append(row["case_id"])
        histories[row["case_id"]].append(row)
    return {action: sorted(names) for action, names in cases.items()}


def emitted(ledger):
    """The same, from a store. A case is listed as often as the action was emitted for it."""
    view, cases = ledger.session.view(), defaultdict(list)
    for action in ledger.actions():
        cases[action["core:name"]].append(view.record(action["alg:entity"])["core:name"])
    return {action: sorted(names) for action, names in cases.items()}


def test_the_demo_meets_every_rule_at_its_boundary_and_validates_and_replays(ledger):
    (summary,) = ledger.demo("fines")
    assert not summary.rejections
    assert emitted(ledger) == calculated(read(EXAMPLES / "fines" / "fines.csv"))
    assert emitted(ledger) == {
        "collect": ["F12", "F7"],
        "flag-sent-after-90-days": ["F3", "F4"],
        "flag-sent-after-150-days": ["F4"],
        "flag-penalty-early": ["F5"],
        "flag-penalty-paid": ["F6"],
        "flag-appeal-late": ["F7"],
        "flag-collection-unnotified": ["F8"],
        "flag-collection-paid": ["F9"],
        "flag-collection-dismissed": ["F10"],
        "flag-collection-in-appeal": ["F11"],
    }
    assert ledger.validate().conforms
    assert ledger.replay().ok


def test_a_collection_rests_on_the_notice_and_on_what_was_charged_and_paid(ledger):
    ledger.demo("fines")
    rows, pending, cited = read(EXAMPLES / "fines" / "fines.csv"), [ledger.why()], set()
    for node in pending:
        pending += node.because
        if node.label == "evidence":
            row = rows[node.facts["line"] - 2]
            cited.add((row["case_id"], row["activity"]))
    assert pending[0].label == "collect F12"
    assert cited >= {("F12", step) for step in ("Insert Fine Notification", "Send Fine", "Add penalty", "Payment")}


def sample_of(log, folder):
    """A log of 60 whole cases, and of up to ten more for each action, so that the rarest is met too."""
    rows = read(log)
    chance = random.Random(1)
    chosen = set(chance.sample(sorted({row["case_id"] for row in rows}), 60))
    for cases in calculated(rows).values():
        chosen.update(chance.sample(cases, min(len(cases), 10)))
    with gzip.open(folder / log.name, "wt", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row for row in rows if row["case_id"] in chosen)
    return folder / log.name


def test_the_real_log_gives_exactly_the_cases_that_the_calculation_does(ledger, shared, tmp_path, full_size):
    log = shared / LOG if full_size else sample_of(shared / LOG, tmp_path)
    rows = read(log)
    assert list(rows[0]) == list(read(EXAMPLES / "fines" / "fines.csv")[0])
    summary = ledger.run(PURPOSE, log)
    assert (summary.new, summary.rejections) == (len(rows), [])
    assert emitted(ledger) == calculated(rows)


def test_the_real_systems_referrals_agree_as_the_calculation_says(ledger, shared, tmp_path, full_size):
    log = shared / LOG if full_size else EXAMPLES / "fines" / "fines.csv"
    rows = read(log)
    referral = "Send for Credit Collection"
    ledger.run(PURPOSE, log)
    layout = {"entity": "case_id", "time": "timestamp", "action": "activity", "only": "collect"}
    saved = ledger.baseline.save(tmp_path / "old", decisions=log, layout=layout | {"actions": {"collect": referral}})
    found = ledger.baseline.compare(saved.file)
    cases = calculated(rows)
    referred = {row["case_id"] for row in rows if row["activity"] == referral}
    assert (found.total.agreed, found.total.extra) == (len(cases["collect"]), 0)
    assert {miss.entity for miss in found.misses} == referred - set(cases["collect"])
    assert all(miss.entity in cases[miss.instead.action] for miss in found.misses)
