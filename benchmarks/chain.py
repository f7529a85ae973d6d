"""The whole operator chain on real readings, beside `prov`. Validation and fsync are on.

With `--prov`, it measures only one core against `prov` writing N-Triples, which takes about a minute.
"""

import json
import random
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, HERE, machine, measure, one_core, peer, rightful, shared

from rightful import Ledger
from rightful.connectors.rows import read_rows

SERIES = "realKnownCause/machine_temperature_system_failure.csv"
PURPOSE = EXAMPLES / "machine-health" / "purpose.yaml"


def beside_prov(store, readings, *forms):
    """Run the readings on one core, and `prov` in some of its formats. Return our rate."""
    with one_core():
        summary, seconds, memory = rightful("run", PURPOSE, readings, "--entity", "press-1", "--store", store)
    ours, size = summary["new"] / seconds, (store / "journal.sqlite").stat().st_size / summary["new"]
    print(f"rightful run, on one core: {ours:,.0f}/s, {memory:.0f} MB, {size:,.0f} bytes an event")
    theirs, _, _ = measure(peer("prov", "prov[rdf]==3.3.1"), HERE / "peers" / "prov_chain.py", readings, *forms)
    for configuration, rate in theirs.items():
        print(f"prov ({configuration}): {rate:,.0f}/s; we are {ours / rate:.2f}x")
    return ours


def beside_semantica(ours, readings):
    theirs, _, _ = measure(
        peer("semantica", "--no-deps", "semantica==0.7.0"), HERE / "peers/semantica_chain.py", readings
    )
    for configuration, rate in theirs.items():
        print(f"semantica ({configuration}): {rate:,.0f}/s; we are {ours / rate:.2f}x")


def commands_on(store):
    for command in ("why", "verify", "replay", "validate"):
        _, seconds, memory = rightful(command, "--store", store)
        print(f"rightful {command}: {seconds:.2f} s, {memory:.0f} MB")


def against_labels(store):
    labels = json.loads(shared("nab/combined_windows.json").read_text())[SERIES]
    windows = [[datetime.fromisoformat(end).replace(tzinfo=UTC) for end in window] for window in labels]
    with Ledger(store) as ledger:
        times = [action["prov:generatedAtTime"] for action in ledger.actions()]
    inside = [sum(start <= each <= end for each in times) for start, end in windows]
    print(f"actions in each labelled window: {inside}; outside them: {len(times) - sum(inside)}")


def retraction(store):
    """Retract the reading behind the first action, and compare `impact` with the SPARQL path over the whole graph."""
    with Ledger(store) as ledger:
        line = next(each for each in ledger.why(ledger.actions()[0].iri).walk() if each.label == "evidence")
        raw = line.facts["prov:wasDerivedFrom"][0]
        _, retracting, _ = rightful("retract", raw, "--reason", "Benchmark", "--store", store)
        impact, seconds, _ = rightful("impact", raw, "--store", store)
        path = "SELECT DISTINCT ?action $raw { ?action a alg:Action ; (prov:wasDerivedFrom|prov:hadMember)+ $raw }"
        expected = {row["action"] for row in ledger.query(path, {"raw": raw}, timeout=None)}
    same = {action["id"] for action in impact["actions"]} == expected
    counts = {kind: len(impact[kind]) for kind in ("claims", "signals", "actions")}
    print(f"rightful retract: {retracting:.2f} s; impact: {seconds:.2f} s, {counts}; the same as SPARQL: {same}")


def by_part(label, store, purpose, rows, parts):
    """The rate in each equal part of one run, through the Python API."""
    marks, size = [], len(rows) // parts

    def timed():
        for n, row in enumerate(rows):
            if n % size == 0:
                marks.append(time.perf_counter())
            yield row

    with Ledger(store) as ledger:
        ledger.run(purpose, timed(), entity="press-1")
    marks.append(time.perf_counter())
    rates = [round(size / (marks[n + 1] - marks[n])) for n in range(parts)]
    print(f"{label}: {rates} events/s, {(store / 'journal.sqlite').stat().st_size / len(rows):,.0f} bytes an event")


def main(folder):
    readings = shared(f"nab/{SERIES}.gz")
    print(machine())
    store = folder / "nab"
    if "--prov" in sys.argv:
        beside_prov(store, readings, "nt")
        return
    beside_semantica(beside_prov(store, readings, "nt", "turtle", "trig"), readings)
    commands_on(store)
    against_labels(store)
    retraction(store)
    by_part(
        "each fifth of the readings", folder / "api", PURPOSE, [r.values for r in read_rows(readings, ["value"])], 5
    )
    daily = folder / "daily.yaml"
    daily.write_text(PURPOSE.read_text().replace("over: 7d", "over: 24h"))
    noise, start = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    rows = [{"timestamp": start + timedelta(seconds=n), "value": round(noise.gauss(80, 2), 2)} for n in range(108_000)]
    by_part("a 24 h window at 1 Hz, each 6 h of 30 h", folder / "hertz", daily, rows, 5)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
