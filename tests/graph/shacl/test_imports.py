import io

import pytest
import rdflib
from graph.shacl.preparing import EX, HEAD, found, write
from graph.toy import silent_server  # noqa: F401

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph.shacl.imports import Imports
from rightful.graph.shacl.sources import Sources
from rightful.graph.shacl.validation import may_not_end, validate_graph

CATALOG = """<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<catalog prefer="public" xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
  <group id="Folder Repository" prefer="public" xml:base="lib/">
    <uri id="Automatically generated entry" name="http://example.org/base" uri="my%20base.ttl"/>
  </group>
</catalog>"""


def needs(name):
    return f"ex:{name}-shape sh:targetClass ex:T ; sh:property [ sh:path ex:{name} ; sh:minCount 1 ] . "


def importing(*iris):
    return f"<> a owl:Ontology ; owl:imports {', '.join(f'<{iri}>' for iri in iris)} . "


@pytest.fixture
def missing(tmp_path):
    """Validate one bare node, and list the properties that it lacks."""

    def validate(shapes, data="", **options):
        path = write(tmp_path / "data.ttl", f"ex:a a ex:T . {data}")
        report = Ledger(tmp_path / "none").validate(path, shapes=shapes, **options)
        return sorted(finding.path.removeprefix(EX) for finding in report.violations)

    return validate


def test_local_imports_are_followed_at_any_depth_and_once_in_a_cycle(tmp_path, missing):
    top = write(tmp_path / "top.ttl", importing("lib/mid.ttl") + needs("top"))
    write(tmp_path / "lib/mid.ttl", importing("../top.ttl", (tmp_path / "é d.ttl").as_uri()) + needs("mid"))
    write(tmp_path / "é d.ttl", importing("lib/mid.ttl", "") + needs("deep"))
    assert missing(top) == ["deep", "mid", "top"]


def test_an_import_is_found_in_any_given_file_by_its_iri_or_its_version(tmp_path, missing):
    declared = "ex:base a owl:Ontology ; owl:versionIRI ex:v2 . " + needs("base")
    base = write(tmp_path / "base.ttl", declared)
    for iri in (EX + "base#", EX + "v2"):
        top = write(tmp_path / "top.ttl", importing(iri))
        assert missing([top, base]) == missing(top, ont_graph=base) == missing(top, data=declared) == ["base"]


def test_a_mapping_or_a_catalog_names_the_file(tmp_path, missing):
    top = write(tmp_path / "top.ttl", importing(EX + "base") + needs("top"))
    other = write(tmp_path / "other.ttl", needs("other"))
    write(tmp_path / "lib/my base.ttl", needs("base"))
    (tmp_path / "catalog-v001.xml").write_text(CATALOG)
    assert missing(top) == ["base", "top"]
    assert missing(top, imports={EX + "base": other}) == ["other", "top"]
    assert missing(top, imports={EX + "base": None}) == ["top"]
    (tmp_path / "catalog-v001.xml").write_text(CATALOG[:-3])
    with pytest.raises(BadInput, match="Cannot read the catalog"):
        missing(top)


def test_any_other_import_is_refused_with_the_fix_and_never_fetched(tmp_path, missing, server):
    for iri in (server, (tmp_path / "gone.ttl").as_uri(), tmp_path.as_uri(), "file:///" + "x" * 5000):
        # That the importer gives the type of what it imports does not supply it.
        top = write(tmp_path / "top.ttl", importing(iri) + f"<{iri}> a owl:Ontology . " + needs("top"))
        with pytest.raises(BadInput) as caught:
            missing(top)
        assert f"--imports '{iri}=FILE'" in caught.value.message


def test_a_stream_or_a_graph_cannot_have_a_file_read(tmp_path, missing):
    private = write(tmp_path / "private.ttl", needs("private"))
    text = HEAD + importing(private.as_uri())
    for shapes in (io.BytesIO(text.encode()), rdflib.Graph().parse(data=text)):
        with pytest.raises(BadInput, match="a stream or a graph may not"):
            missing(shapes)
    relative = io.BytesIO((HEAD + importing("base.ttl")).encode())
    assert missing(relative, imports={"base.ttl": private}) == ["private"]


def test_an_ontology_graph_has_its_imports_followed(tmp_path, missing):
    write(tmp_path / "classes.ttl", "ex:T rdfs:subClassOf ex:U .")
    ontology = write(tmp_path / "ontology.ttl", importing("classes.ttl"))
    shapes = write(tmp_path / "shapes.ttl", needs("id").replace("ex:T", "ex:U"))
    assert missing(shapes, ont_graph=ontology) == ["id"]


def test_well_known_ontologies_need_no_file_and_keep_the_fast_engine(tmp_path, missing):
    known = ("http://www.w3.org/ns/shacl#", "http://datashapes.org/dash", "https://w3id.org/rightful/core")
    prefixes = "ex:p owl:imports ex:q . ex:q sh:declare [ sh:prefix 'ex' ; sh:namespace 'urn:x:'^^xsd:anyURI ] ."
    top = write(tmp_path / "top.ttl", importing(*known) + needs("top") + prefixes)
    assert missing(top) == ["top"]
    assert not may_not_end(Imports({}, given=[top], data=[], sources=Sources(tmp_path)).read([top]), reference=False)


DASH_SHAPES = """ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:name ; dash:singleLine true ],
    [ sh:path ex:from ; dash:coExistsWith ex:to ], [ sh:path ex:list ; sh:node dash:ListShape ] ."""


def test_the_constraints_of_dash_are_checked(tmp_path):
    data = """ex:a a ex:T ; ex:name "x\\ny" ; ex:from 1 ; ex:list ex:b .
        ex:b a ex:T ; ex:name "x" ; ex:from 1 ; ex:to 2 ; ex:list (1) ."""
    top = write(tmp_path / "top.ttl", importing("http://datashapes.org/dash") + DASH_SHAPES)
    shapes = Imports({}, given=[top], data=[], sources=Sources(tmp_path)).read([top])
    ours = found(validate_graph(write(tmp_path / "data.ttl", data), shapes))
    assert ours == {(EX + "a", EX + name) for name in ("name", "from", "list")}


def test_a_constraint_of_dash_with_no_import_is_an_error_that_can_be_waived(tmp_path, missing):
    top = write(tmp_path / "top.ttl", "ex:S sh:targetClass ex:T ; dash:rootClass ex:C ; dash:viewer ex:v .")
    with pytest.raises(BadInput, match=r"^dash:rootClass would not be checked\. Add `owl:imports"):
        missing(top)
    assert missing(top, ignore_terms=["dash:rootClass"]) == []


def test_an_empty_file_beside_others_is_refused(tmp_path, missing):
    write(tmp_path / "base.ttl", "")
    with pytest.raises(BadInput, match=r"base\.ttl holds no triples"):
        missing(write(tmp_path / "top.ttl", importing("base.ttl") + needs("top")))


def test_a_hierarchy_that_is_only_in_the_shapes_gives_a_warning(tmp_path, missing, caplog):
    shapes = write(tmp_path / "shapes.ttl", needs("id") + "ex:Sub rdfs:subClassOf ex:T .")
    missing(shapes, ont_graph=shapes)
    assert not caplog.messages
    missing(shapes)
    assert "--ont-graph" in caplog.messages[0]


@pytest.mark.parametrize("reference", [False, True])
def test_a_query_may_use_the_prefixes_of_its_file_or_graph_unless_it_declares_them(tmp_path, reference):
    text = """@prefix my: <urn:wrong:> .
        ex:S sh:targetClass ex:T ; sh:sparql [ sh:select "SELECT $this { $this ex:p ?v ; :q ?w ; my:r ?x }" ;
            sh:prefixes [ sh:declare [ sh:prefix "my" ; sh:namespace "urn:my:"^^xsd:anyURI ] ] ] ."""
    file = write(tmp_path / "shapes.ttl", f"@prefix : <urn:plain:> . {text}")
    graph = rdflib.Graph().parse(data=HEAD + text.replace(" :q", " <urn:plain:q>"))
    data = write(tmp_path / "data.ttl", "ex:a a ex:T ; ex:p 1 ; <urn:plain:q> 1 ; <urn:my:r> 1 . ex:b a ex:T .")
    given = Sources(tmp_path)
    for source in (file, graph):
        path = given.path(source)
        shapes = Imports({}, given=[path], data=[], sources=given).read([path])
        assert found(validate_graph(data, shapes, reference=reference)) == {(EX + "a", None)}


SCRIPT = "sh:jsFunctionName 'f' ; sh:jsLibrary [ sh:jsLibraryURL 'urn:x:f.js'^^xsd:anyURI ]"
COMPONENT = f"ex:C a sh:ConstraintComponent ; sh:parameter [ sh:path ex:odd ] ; sh:validator [ {SCRIPT} ] ."
FUNCTION = f"ex:f a sh:JSFunction ; {SCRIPT} ."


@pytest.mark.parametrize(
    ("extension", "said"),
    [
        (f"ex:id-shape sh:js [ {SCRIPT} ] .", "JavaScript"),
        (f"ex:id-shape sh:target [ a sh:JSTarget ; {SCRIPT} ] .", "JavaScript"),
        (f"ex:id-shape sh:target [ a ex:Kind ] . ex:Kind a sh:JSTargetType ; {SCRIPT} .", "JavaScript"),
        (f"ex:id-shape sh:rule [ a sh:JSRule ; {SCRIPT} ] .", "JavaScript"),
        (f"ex:id-shape ex:odd true . {COMPONENT}", "JavaScript"),
        (f"ex:id-shape sh:sparql [ sh:select 'SELECT $this {{ FILTER <{EX}f>($this) }}' ] . {FUNCTION}", "JavaScript"),
        ("ex:id-shape sh:property [ sh:path ex:p ; sh:values 1 ] .", "sh:values"),
        ("<> sh:entailment <http://www.w3.org/ns/entailment/RDFS> .", "--inference rdfs"),
        ("ex:id-shape sh:property [ sh:path ex:p ; dash:reifiableBy ex:R ] .", "reifiableBy"),
        ("<> sh:entailment ex:Other .", "not supported"),
    ],
)
def test_what_no_engine_runs_is_refused(tmp_path, missing, extension, said):
    with pytest.raises(BadInput, match=said):
        missing(write(tmp_path / "shapes.ttl", needs("id") + extension))


def test_a_script_that_no_active_shape_uses_is_no_obstacle(tmp_path, missing):
    unused = f"{FUNCTION} ex:Off sh:deactivated true ; sh:js [ {SCRIPT} ] ."
    assert missing(write(tmp_path / "shapes.ttl", needs("id") + unused)) == ["id"]
