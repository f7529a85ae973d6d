"""SHACL on our own export with our full shapes, beside other engines, each from process start to exit.

One statement in 10,000 is damaged, and an engine counts only if it reports the same nodes.
"""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, HERE, machine, measure, peer, rightful, shared

PURPOSE = EXAMPLES / "machine-health" / "purpose.yaml"
SERIES = [
    "realKnownCause/machine_temperature_system_failure.csv.gz",
    "realKnownCause/cpu_utilization_asg_misconfiguration.csv.gz",
    "realAWSCloudwatch/ec2_network_in_5abac7.csv",
    "realAWSCloudwatch/rds_cpu_utilization_cc0c53.csv",
]
TRIPLES_AN_ENTRY = 268
ENGINES = {
    1_000_000: ["shifty_algebra", "shifty_report", "rudof", "shacl_alone"],
    50_000: ["pyshacl_oxigraph", "pyshacl_rdflib"],
}


def damaged(store, triples, path):
    """A line at a time, because a child process starts with its parent's peak memory."""
    whole, chance, latest, count = path.with_name("whole.nt"), random.Random(1), {}, 0
    rightful("export", "--store", store, "--limit", triples // TRIPLES_AN_ENTRY, "-o", whole)
    with whole.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as output:
        for line in lines:
            subject, name, value = line.split(" ", 2)
            if chance.random() < 1e-4:
                line = chance.choice(["", f"{subject} {name} {latest.get(name, value)}"])
            latest[name] = value
            count += bool(output.write(line))
    return count


def beside_peers(store, folder):
    python = peer("shacl", "pyshifty==0.5.1", "pyrudof==0.3.35", "shacl==0.3.4", "pyshacl[oxigraph]==0.40.2")
    data, shapes = folder / "data.nt", folder / "shapes.ttl"
    rightful("export", "--shapes", "-o", shapes)
    for size, engines in ENGINES.items():
        triples = damaged(store, size, data)
        report, ours, memory = rightful("validate", data, "--shapes", shapes, status=1)
        nodes = {found["focus"] for found in report["violations"]}
        print(f"{triples:,} triples, {len(nodes)} nodes reported. rightful: {ours:.2f} s, {memory:.0f} MB")
        for engine in engines:
            found, seconds, memory = measure(python, HERE / "peers" / "shacl_engines.py", engine, data, shapes)
            same = "the same nodes" if set(found) == nodes else f"{len(nodes ^ set(found))} nodes differ"
            print(f"  {engine}: {seconds:.1f} s, {memory:,.0f} MB, {same}; we are {seconds / ours:.1f}x")


def main(folder):
    print(machine())
    store = folder / "store"
    for n, series in enumerate(SERIES):
        rightful("run", PURPOSE, shared(f"nab/{series}"), "--entity", f"machine-{n}", "--store", store)
        if n == 0:
            beside_peers(store, folder)
    _, seconds, memory = rightful("validate", "--store", store)
    (row,), _, _ = rightful("query", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", "--store", store)
    print(f"A store of {row['n']:,} triples, with building its index: {seconds:.0f} s, {memory:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
