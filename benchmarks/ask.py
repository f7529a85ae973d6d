"""A decision with an `ask`, on a small load and a large one. Every figure is a median of CPU time, in milliseconds."""

import json
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine

from rightful import Ledger

HEAD = """@prefix ex: <https://example.org/ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:Carrier rdfs:subClassOf ex:Supplier .
"""
ROW = 'ex:s{0} a ex:Carrier ; ex:iban "DE{0:020}" ; ex:status ex:Approved ; ex:limit 500 .\n'
ASK = """ASK { ?payee ex:iban ?arg_iban ; a/rdfs:subClassOf* ex:Supplier ; ex:status ex:Approved ; ex:limit ?most
    FILTER (?arg_amount <= ?most) }"""
TOOLS = {
    "pay": {"mode": "allow", "rules": {"approved": {"ask": ASK}}},
    "plain": {"mode": "allow", "rules": {"small": "args.amount <= 500"}},
}


def decision(gate, tool, supplier):
    start = time.process_time()
    verdict = gate.decide(tool, {"iban": f"DE{supplier:020}", "amount": 40})
    taken = (time.process_time() - start) * 1000
    assert verdict.outcome == "allow", verdict
    return taken


def measure(folder, triples):
    suppliers = triples // 4
    with (graph := folder / "suppliers.ttl").open("w") as file:
        file.write(HEAD)
        file.writelines(ROW.format(number) for number in range(suppliers))
    (policy := folder / "gate.yaml").write_text(json.dumps({"tools": TOOLS}))
    chance = random.Random(1)
    with Ledger(folder / "store") as ledger:
        ledger.load(graph)
        gate = ledger.gate(policy)
        plain = [decision(gate, "plain", number) for number in range(500)]
        same = [decision(gate, "pay", number % 10) for number in range(500)]
        scattered = [decision(gate, "pay", chance.randrange(suppliers)) for _ in range(500)]
    first = []
    for _ in range(20):
        with Ledger(folder / "store") as ledger:
            first.append(decision(ledger.gate(policy), "pay", chance.randrange(suppliers)))
    return [statistics.median(times) for times in (plain, same, scattered, first)]


if __name__ == "__main__":
    print(machine())
    print("| Triples | With `require` instead | A few payees | Any payee | The first call after opening the store |")
    print("|---|---|---|---|---|")
    for size in (1000, 1_000_000):
        with TemporaryDirectory() as temporary:
            figures = measure(Path(temporary), size)
        print(f"| {size:,} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
