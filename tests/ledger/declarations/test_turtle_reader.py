"""No statement of a declaration in Turtle is dropped in silence."""

import pytest
from support import purpose, readings

from rightful import BadInput
from rightful.algebra import load_purpose
from rightful.algebra.arrows.model import ArrowFile
from rightful.algebra.purposes.model import Purpose
from rightful.contracts.artifacts import CatalogueFile, Task
from rightful.contracts.providers import ProviderFile
from rightful.core.vocabulary import TURTLE_PREFIXES
from rightful.gate.policy import read_policy
from rightful.ledger.declarations.files import read_tree

HEAD = (
    TURTLE_PREFIXES + "@prefix ex: <https://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
)


def read(tmp_path, text, cls=Purpose):
    (tmp_path / "file.ttl").write_text(HEAD + text)
    return read_tree(tmp_path / "file.ttl", cls)


@pytest.mark.parametrize("cls", [Purpose, ArrowFile, CatalogueFile, ProviderFile, Task])
def test_every_kind_of_declaration_refuses_other_triples_and_names_the_first(tmp_path, cls):
    read(tmp_path, f"[] a {cls.TYPE} .", cls)
    with pytest.raises(BadInput) as refused:
        read(tmp_path, f"[] a {cls.TYPE} . ex:a ex:size 1, 2, 3, 4 .", cls)
    message = str(refused.value)
    assert "4 triples would be lost" in message
    assert '<https://example.org/a> <https://example.org/size> "3"' in message
    assert '"4"' not in message
    assert "`rightful load`" in message


@pytest.mark.parametrize(
    "more",
    [
        "ex:p ex:owner ex:ada .",
        "ex:p a ex:Approved .",
        'ex:p rdfs:label "Mine" .',
        "ex:p prov:wasAttributedTo ex:ada .",
        "ex:p alg:meaningSpace ex:m . ex:m rdfs:subClassOf ex:Other .",
        'ex:p alg:meaningSpace [ core:name "a part that has no name" ] .',
        '[] alg:condition "an action that nothing links to" .',
        "<urn:rightful:0123/Purpose1> prov:wasAttributedTo ex:ada .",
    ],
)
def test_a_triple_on_or_beside_the_declaration_is_refused(tmp_path, more):
    with pytest.raises(BadInput, match="1 triple would be lost"):
        read(tmp_path, f"ex:p a alg:Purpose . {more}")


def test_a_whole_export_still_reads_as_its_purpose(ledger, tmp_path):
    ledger.run(purpose(), readings(1), entity="e")
    (tmp_path / "all.ttl").write_text(ledger.export())
    assert load_purpose(tmp_path / "all.ttl") == purpose()


def test_a_policy_in_turtle_is_told_to_be_yaml(tmp_path):
    (tmp_path / "policy.ttl").write_text(HEAD)
    with pytest.raises(BadInput, match="Write it in YAML"):
        read_policy(tmp_path / "policy.ttl")
