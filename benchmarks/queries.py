"""Each library query, warm, through the Python API, beside rdflib on the same graph. Medians, in milliseconds.

rdflib has the graph in memory and each query prepared, and its rows stay RDF terms. Ours are parsed on every run.
"""

import gc
import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import rdflib
from common import machine
from query_store import fill
from rdflib.plugins.sparql import prepareQuery
from rdflib.util import from_n3

from rightful import Ledger
from rightful.graph.sparql import library


def median(work):
    """Of nine runs, or of as many as start within half a second."""
    taken = []
    while len(taken) < 9 and sum(taken) < 500:
        start = time.perf_counter()
        rows = len(list(work()))
        taken.append((time.perf_counter() - start) * 1000)
    return statistics.median(taken), rows


def compare(ledger, graph, query, values):
    """The number of rows, our time and rdflib's."""
    given = {each.name: values[each.name] for each in query.parameters if each.default is None}
    terms = {name: from_n3(term) for name, term in library.bind(query, given, str)[1].items()}
    ledger.query(query.name, given)
    ours, rows = median(partial(ledger.query, query.name, given))
    theirs, same = median(partial(graph.query, prepareQuery(query.text), initBindings=terms))
    assert rows == same > 0, query.name
    return rows, ours, theirs


def main(folder):
    print(machine())
    with Ledger(folder / "store") as ledger:
        values = fill(ledger, folder)
        ledger.discard_index()  # Otherwise the first queries run while the index still merges what `fill` left.
        ledger.query("ASK {}")
        graph = rdflib.Graph().parse(data=ledger.export(format="ntriples"), format="nt")
        gc.freeze()  # Otherwise either side may be charged for a collection that walks rdflib's graph.
        print(f"{len(graph):,} triples")
        times = []
        for query in ledger.queries():
            rows, ours, theirs = compare(ledger, graph, query, values)
            times.append((ours, theirs))
            print(f"{query.name:18} {rows:6,} rows {ours:8.2f} {theirs:10.2f} {theirs / ours:7.1f}x", flush=True)
    ours, theirs = map(sum, zip(*times, strict=True))
    print(f"{'all':30} {ours:8.2f} {theirs:10.2f} {theirs / ours:7.1f}x")
    ratios = [theirs / ours for ours, theirs in times]
    met = sum(ratio >= 10 for ratio in ratios)
    print(f"{met} of {len(ratios)} are ten times as fast. The median is {statistics.median(ratios):.1f}x.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
