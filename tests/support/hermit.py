"""HermiT, an OWL 2 DL reasoner that shares no code with ours, as a second opinion on data. It needs Java.

The build in owlready2 lets any literal pass for an xsd:double, so it says nothing of those ranges.
"""

import re
import subprocess

import owlready2
import pyoxigraph as ox

from rightful import Ledger
from rightful.core.vocabulary import OWL, RDF, RDFS

CLASS_PATH = owlready2.reasoning._HERMIT_CLASSPATH
_SHORT_RUN = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # Java's optimising compiler would not repay its time.
_PAST_MILLISECONDS = re.compile(r'(\.\d{3})\d+(Z"\^\^<http://www.w3.org/2001/XMLSchema#dateTime>)')


def is_consistent_for_hermit(triples, folder):
    """Say whether some triples and our ontology have a model."""
    lines = set()
    for triple in triples:
        lines.add(_PAST_MILLISECONDS.sub(r"\1\2", f"{triple} ."))  # HermiT reads no finer time.
        # OWL 2 DL wants every property declared, and those that a purpose names are in no ontology.
        if not triple.predicate.value.startswith((RDF, RDFS, OWL)):
            kind = "DatatypeProperty" if isinstance(triple.object, ox.Literal) else "ObjectProperty"
            lines.add(f"{triple.predicate} <{RDF}type> <{OWL}{kind}> .")
    file = folder / "for-hermit.nt"
    file.write_text(Ledger().export(part="ontology", format="ntriples") + "\n".join(sorted(lines)), "utf-8")
    command = ["java", *_SHORT_RUN, "-cp", CLASS_PATH, "org.semanticweb.HermiT.cli.CommandLine", "-k", file.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "InconsistentOntologyException" in done.stderr or "Thing is not satisfiable" in done.stdout:
        return False
    assert "Thing is satisfiable" in done.stdout, done.stderr
    return True
