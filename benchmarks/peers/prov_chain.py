"""Records a five-step chain for each reading with `prov`, and writes it as RDF. It decides and validates nothing.

Prints the rate of each configuration on a sample, and then of the best one on all the readings.
"""

import csv
import gzip
import json
import sys
import tempfile
import time
from datetime import datetime

from prov.model import ProvDocument

STEPS = ("admit", "claim", "feature", "signal", "aggregate")


def rate(rows, batch, form):
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        for first in range(0, len(rows), batch):
            document = ProvDocument()
            names = document.add_namespace("ex", "urn:example:")
            for n, (timestamp, value) in enumerate(rows[first : first + batch], first):
                when = datetime.fromisoformat(timestamp)
                source = document.entity(names[f"reading{n}"], {"prov:value": float(value)})
                for step in STEPS:
                    activity, result = (
                        document.activity(names[f"{step}{n}"], when),
                        document.entity(names[f"{step}{n}-out"]),
                    )
                    document.used(activity, source)
                    document.wasGeneratedBy(result, activity)
                    document.wasDerivedFrom(result, source)
                    source = result
            document.serialize(output, format="rdf", rdf_format=form)
    return len(rows) / (time.perf_counter() - start)


with gzip.open(sys.argv[1], "rt") as file:
    readings = list(csv.reader(file))[1:]
tried = {(batch, form): rate(readings[:1000], batch, form) for batch in (10, 50, 250) for form in ("nt", "turtle")}
best = max(tried, key=tried.get)
print(json.dumps({"batch": best[0], "format": best[1], "rate": rate(readings, *best)}))
