import gzip

import pytest

from rightful import Ledger
from rightful.graph import files

NAME = "Zoë's œuf, 5 €"
TEXTS = {"ttl": f'<urn:a> <urn:name> "{NAME}" .\r\n', "jsonld": f'{{"@id": "urn:a", "urn:name": "{NAME}"}}'}
SHAPES = f"""@prefix sh: <http://www.w3.org/ns/shacl#> .
[] sh:targetSubjectsOf <urn:name> ; sh:property [ sh:path <urn:name> ; sh:hasValue "{NAME}" ] ."""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["d.ttl", "d.ttl.gz", "d.jsonld"])
def test_a_file_has_the_same_values_however_it_was_saved(tmp_path, encoding, name):
    content = TEXTS[name.split(".")[1]].encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    (tmp_path / "shapes.ttl").write_text(SHAPES, "utf-8")
    assert Ledger(tmp_path).validate(tmp_path / name, shapes=tmp_path / "shapes.ttl").conforms


def test_a_file_too_large_to_decode_is_streamed_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DECODED_BYTES", 22)  # This ends inside a character.
    (tmp_path / "d.ttl").write_text(TEXTS["ttl"] * 3, "utf-8")
    assert [quad.object.value for quad in files.read(tmp_path / "d.ttl")] == [NAME] * 3
