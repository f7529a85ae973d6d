"""What is said to somebody who names a table where RDF or a report is read or written."""

import pytest

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph import files


def test_a_report_is_not_written_under_the_name_of_a_table(tmp_path):
    data = tmp_path / "data.ttl"
    data.write_text("<urn:a> <urn:b> <urn:c> .")
    with Ledger(tmp_path / "store") as ledger, pytest.raises(BadInput, match=r"write a \.json file"):
        ledger.validate(data).write(tmp_path / "findings.csv")


def test_a_table_given_for_rdf_is_called_a_table(tmp_path):
    table = tmp_path / "hosts.csv"
    table.write_text("host,team\nweb-1,web\n")
    with pytest.raises(BadInput, match="is a table, and RDF is needed"):
        list(files.read(table))


def test_an_export_takes_the_name_of_a_table_only_with_a_format(tmp_path):
    table = tmp_path / "shapes.csv"
    with Ledger(tmp_path / "store") as ledger:
        with pytest.raises(BadInput, match="rightful query"):
            ledger.export(table, part="shapes", module="core")
        assert not table.exists()
        ledger.export(table, part="shapes", module="core", format="turtle")
    assert table.read_text().startswith("@prefix")
