"""What the tests of imports, inference and rules share."""

import pyoxigraph as ox
import pyshacl
import rdflib
from rdflib.namespace import SH

from rightful.graph.shacl.preparation import Preparation
from rightful.graph.shacl.shapes import Statements

EX = "http://example.org/"
HEAD = f"""@prefix ex: <{EX}> . @prefix sh: <{SH}> . @prefix rdf: <{rdflib.RDF}> . @prefix rdfs: <{rdflib.RDFS}> .
@prefix owl: <{rdflib.OWL}> . @prefix xsd: <{rdflib.XSD}> . @prefix dash: <http://datashapes.org/dash#> .
"""


def write(path, turtle):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEAD + turtle)
    return path


def quads(turtle):
    return list(ox.parse(HEAD + turtle, ox.RdfFormat.TURTLE, rename_blank_nodes=True))


def prepared(data, shapes, ontology=None, **options):
    """Prepare and validate in this process, which is quicker than in one under a deadline."""
    preparation = Preparation(ontology=ontology and Statements.of(quads(ontology)), **options)
    return preparation.validate(quads(data), Statements.of(quads(shapes)), reference=False)


def found(report):
    return {(finding.focus, finding.path) for finding in report.violations if finding.level == "violation"}


def found_by_pyshacl(data, shapes, ontology=None, **options):
    data, shapes, ontology = (text and rdflib.Graph().parse(data=HEAD + text) for text in (data, shapes, ontology))
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, ont_graph=ontology, **options)
    pairs = set()
    for result in report.objects(None, SH.result):
        path = report.value(result, SH.resultPath)
        pairs.add((str(report.value(result, SH.focusNode)), path and str(path)))
    return pairs
