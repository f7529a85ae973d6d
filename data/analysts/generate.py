"""Writes the inputs of the page for analysts. They are made up, from fixed seeds: `python generate.py FOLDER`."""

import csv
import json
import random
import sys
from pathlib import Path

PREFIX = "@prefix ex: <https://example.org/ns#> .\n\n"

# `cheese` has two serials, and no fridge in Hull has sent a reading.
FRIDGES = """\
ex:milk   ex:serial "SN-1" ; ex:site ex:Leeds ; ex:maxTemp 5 .
ex:cheese ex:serial "SN-2", "SN-2b" ; ex:site ex:Leeds ; ex:maxTemp 8 .
ex:fish   ex:serial "SN-3" ; ex:site ex:York ; ex:maxTemp 2 .
ex:meat   ex:serial "SN-4" ; ex:site ex:York ; ex:maxTemp 4 .
ex:fruit  ex:serial "SN-5" ; ex:site ex:Bath ; ex:maxTemp 8 .
ex:eggs   ex:serial "SN-6" ; ex:site ex:Bath ; ex:maxTemp 6 .
ex:salad  ex:serial "SN-7" ; ex:site ex:Bath ; ex:maxTemp 6 .
ex:spare  ex:serial "SN-8" ; ex:site ex:Hull ; ex:maxTemp 5 .
"""
MAY = """\
ex:acme  ex:account "A-1", "A-2" ; ex:status ex:Approved .
ex:bolt  ex:account "B-1" ; ex:status ex:Approved .
ex:crane ex:account "C-1" ; ex:status ex:Pending .
ex:delta ex:account "D-1" ; ex:status ex:Approved .
"""
# One supplier is now blocked, one is approved, and one is gone.
JUNE = """\
ex:acme  ex:account "A-1", "A-2" ; ex:status ex:Approved .
ex:bolt  ex:account "B-1" ; ex:status ex:Blocked .
ex:crane ex:account "C-1" ; ex:status ex:Approved .
"""
BUDGETS = """\
ex:Leeds ex:budgetKwh 60 .
ex:York  ex:budgetKwh 90 .
ex:Bath  ex:budgetKwh 75 .
ex:Hull  ex:budgetKwh 20 .
"""
# Each fridge's temperature on five days. A probe that is unplugged reads -999.
TEMPERATURES = {
    "SN-1": [3, 9, 4, 3, 4],
    "SN-2": [6, 7, 6, 7, 9],
    "SN-3": [1, 1, 6, 7, 8],
    "SN-4": [3, -999, 3, 3, 9],
    "SN-5": [6, 6, 7, 6, 14],
    "SN-6": [4, 5, 4, 5, 30],
    "SN-7": [5, 4, 9, 5, 4],
}
PRICES = {"cream": 40.10, "crates": 120.20, "ice": 15.30, "labels": 260.70}


def write_csv(path: Path, header: str, rows: list[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def readings() -> list[list[object]]:
    """A row for each fridge and day, and then the faults that exports have."""
    noise = random.Random(19)
    rows: list[list[object]] = []
    for day in range(5):
        for serial, temperatures in TEMPERATURES.items():
            rows.append([f"2026-05-0{day + 1} 08:00", serial, temperatures[day], noise.randint(16, 36) / 4])
    rows[3][3] = ""
    rows[7][3] = 950
    rows[8][1] = "SN-2b"
    rows[9][1] = "ex:fish"
    rows.insert(5, list(rows[4]))
    rows.insert(12, ["2026-05-02 09:00", "SN-99", 4, 7.5])
    rows.insert(13, ["2026-05-02 09:00", "SN-1", "error", 6.25])
    return rows


def payments() -> list[dict[str, object]]:
    """The agent's calls, with what an approver says if asked, and what the bank does if called."""
    noise = random.Random(19)
    calls: list[dict[str, object]] = []
    for number in range(1, 37):
        products = noise.choices(list(PRICES), k=noise.randint(1, 5))
        amount = sum(PRICES[product] for product in products)
        if number % 7 == 0:
            amount += 10
        arguments = {
            "invoice": f"F{number:02}",
            "account": noise.choice(["A-1", "A-2", "A-2", "B-1", "C-1", "D-1"]),
            "amount": round(amount, 2),
            "lines": [{"product": product, "price": PRICES[product]} for product in products],
        }
        call = {
            "month": "may" if number <= 20 else "june",
            "arguments": arguments,
            "verdict": noise.choice(["approve", "approve", "deny", None]),
            "by": noise.choice(["controller", "treasurer"]),
            "bank": noise.choices(["paid", "failed", "silent"], weights=[7, 2, 1])[0],
        }
        calls.append(call)
    return calls


def generate(folder: Path) -> None:
    """Write every input file to a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, triples in {"fridges": FRIDGES, "may": MAY, "june": JUNE, "budgets": BUDGETS}.items():
        (folder / f"{name}.ttl").write_text(PREFIX + triples, "utf-8")

    rows = readings()
    early = [row for row in rows if str(row[0]) < "2026-05-04"]
    write_csv(folder / "early.csv", "logged fridge temp_c kwh", early)
    write_csv(folder / "readings.csv", "logged fridge temp_c kwh", rows)
    retracted = [
        ["2026-05-02 08:00", "ex:milk", "The meter rolled over"],
        ["2026-05-05 08:00", "ex:eggs", "The probe was outside"],
    ]
    write_csv(folder / "retractions.csv", "logged fridge reason", retracted)

    teams = [[line.split()[0], "days"] for line in FRIDGES.splitlines()]
    write_csv(folder / "teams.csv", "fridge team", [*teams, ["ex:fish", "nights"]])
    answers = [["ex:meat", "approve", "shift-lead"], ["ex:fruit", "deny", "shift-lead"]]
    write_csv(folder / "answers.csv", "fridge verdict by", answers)
    (folder / "payments.jsonl").write_text("".join(json.dumps(call) + "\n" for call in payments()), "utf-8")


if __name__ == "__main__":
    generate(Path(sys.argv[1]))
