"""Loading generated master data, beside Oxigraph's own bulk load to disk; and what shapes add to a commit.

python benchmarks/load.py [TRIPLES...]
"""

import random
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, machine, measure, rightful

from rightful import Ledger

SIZES = (100_000, 1_000_000)
SITES = 100
TRIPLES_OF_A_SUPPLIER = 5
EVENTS = 2000
CALLS = 1000
HEAD = """\
@prefix ex: <https://example.org/ns#> .
@prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix alg: <https://w3id.org/rightful/algebra#> .
@prefix gate: <https://w3id.org/rightful/gate#> .
@prefix field: <https://w3id.org/rightful/field#> .
"""
SHAPES = """
ex:Payable sh:targetClass ex:Supplier ; sh:property
    [ sh:path ex:name ; sh:minCount 1 ; sh:datatype xsd:string ] ,
    [ sh:path ex:iban ; sh:minCount 1 ; sh:maxCount 1 ; sh:pattern "^DE[0-9]{20}$" ] ,
    [ sh:path ex:limit ; sh:minInclusive 0 ] ,
    [ sh:path ex:site ; sh:class ex:Site ] .
ex:Plausible sh:targetClass alg:Evidence ;
    sh:property [ sh:path field:value ; sh:maxInclusive 200 ] , [ sh:path alg:entity ; sh:class alg:Entity ] .
ex:Known sh:targetClass gate:Judgement ; sh:property [ sh:path (gate:intent gate:tool) ; sh:in ("look") ] .
"""
BULK_LOAD = """
import sys, pyoxigraph
store = pyoxigraph.Store(sys.argv[1])
store.bulk_load(path=sys.argv[2])
store.flush()
print(0)
"""


def write_suppliers(path, triples):
    """Write so many triples in Turtle, with the suppliers in no order."""
    chance = random.Random(19)
    count = (triples - SITES) // TRIPLES_OF_A_SUPPLIER
    with path.open("w", encoding="utf-8") as file:
        file.write(HEAD)
        file.writelines(f"ex:site{number} a ex:Site .\n" for number in range(SITES))
        for number in chance.sample(range(count), count):
            iban = f"DE{chance.randrange(10**20):020}"
            file.write(
                f'ex:s{number} a ex:Supplier ; ex:name "Supplier {number}" ; ex:iban "{iban}" ;'
                f" ex:limit {chance.randrange(10**5)} ; ex:site ex:site{chance.randrange(SITES)} .\n"
            )


def time_loads(folder, triples):
    data = folder / "suppliers.ttl"
    write_suppliers(data, triples)
    _, peer_seconds, peak = measure(sys.executable, "-c", BULK_LOAD, folder / "oxigraph", data)
    print(f"| Oxigraph's bulk load | {triples:,} | {peer_seconds:.1f} | {peak:.0f} | |")
    rightful("load", "--shapes", folder / "rules.ttl", "--store", folder / "shapes")
    for store, name in (("plain", "`rightful load`"), ("shapes", "`rightful load`, under shapes")):
        loaded, seconds, peak = rightful("load", data, "--store", folder / store)
        assert loaded["triples"] == triples
        print(f"| {name} | {triples:,} | {seconds:.1f} | {peak:.0f} | {seconds / peer_seconds:.2f}× |")


def time_commits(folder, store):
    """Give the processor's milliseconds for an event, and for a call that is allowed."""
    start = datetime(2026, 3, 2, tzinfo=UTC)
    rows = [{"timestamp": start + timedelta(minutes=n), "value": 80 + n % 7} for n in range(EVENTS)]
    (folder / "gate.yaml").write_text("tools: {look: allow}")
    with Ledger(folder / store) as ledger:
        gate = ledger.gate(folder / "gate.yaml")
        gate.decide("look", {})
        began = time.process_time()
        summary = ledger.run(EXAMPLES / "machine-health" / "purpose.yaml", rows, entity="press-1")
        ran = time.process_time()
        verdicts = [gate.decide("look", {"at": number}) for number in range(CALLS)]
        ended = time.process_time()
    assert not summary.refused
    assert all(verdict.attempt for verdict in verdicts)
    return 1000 * (ran - began) / EVENTS, 1000 * (ended - ran) / CALLS


def main(sizes):
    print(machine())
    print("\n| Loading | Triples | Seconds | MB | Against Oxigraph |\n|---|---|---|---|---|")
    with TemporaryDirectory() as temporary:
        folders = {triples: Path(temporary, str(triples)) for triples in sizes}
        for triples, folder in folders.items():
            folder.mkdir()
            (folder / "rules.ttl").write_text(HEAD + SHAPES)
            time_loads(folder, triples)
        # These come last, since a child's peak memory starts from that of this process.
        print("\n| Milliseconds of CPU | Triples loaded | An event | A call |\n|---|---|---|---|")
        for triples, folder in folders.items():
            for store, name in (("plain", "With no shapes"), ("shapes", "Under shapes")):
                event, call = time_commits(folder, store)
                print(f"| {name} | {triples:,} | {event:.2f} | {call:.2f} |")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
