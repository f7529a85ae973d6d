"""Records a five-step chain for each reading with `prov`, and writes it as RDF. It decides and validates nothing.

Prints its rate on all the readings in each syntax, with the size of document that is fastest on a sample.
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
best = {}
for form in sys.argv[2:]:
    batch = max((10, 50, 250), key=lambda size, form=form: rate(readings[:500], size, form))
    best[f"{form}, {batch} chains a document"] = rate(readings, batch, form)
print(json.dumps(best))
