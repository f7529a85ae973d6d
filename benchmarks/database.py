"""What an event and a guarded call cost in PostgreSQL on loopback, and what the embedded index adds."""

import os
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, HERE, machine, rightful, shared

from rightful import Ledger

sys.path.append(str(HERE.parent / "tests"))
from support.postgres import Postgres

SIZE = "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = 'rightful'::regnamespace"

with TemporaryDirectory() as scratch, closing(Postgres()) as server:
    print(machine())
    os.environ["XDG_DATA_HOME"], store = scratch, server.database()
    readings = shared("nab/realKnownCause/machine_temperature_system_failure.csv.gz")
    summary, seconds, _ = rightful(
        "run", EXAMPLES / "machine-health/purpose.yaml", readings, "--entity", "e", "--store", store
    )
    with Ledger(store) as ledger:
        events, ((size,),) = summary["new"], ledger.session.journal().engine.rows(f"{SIZE} AND relkind = 'r'")
        print(f"run: {events / seconds:,.0f} events/s, {size / events:,.0f} bytes an event with all indexes")
        start = time.perf_counter()
        (row,) = ledger.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
        rate, size = events / (time.perf_counter() - start), sum(f.stat().st_size for f in ledger.folder.rglob("*"))
        print(f"index: {rate:,.0f} events/s, {row['n'] / events:.0f} triples and {size / events:,.0f} bytes an event")
        (policy := Path(scratch, "gate.yaml")).write_text("tools: {pay: allow}")
        pay, taken = ledger.gate(policy).guard(lambda amount: "paid", name="pay"), []
        for n in range(1000):
            start = time.perf_counter()
            pay(n)
            taken.append(time.perf_counter() - start)
        print(f"a guarded call, with its outcome: {statistics.median(taken) * 1000:.2f} ms")
