"""A run says when a new version has left an arrow behind."""

from rightful import Ledger

PURPOSE = """
purpose: {name}
version: {version}
events: {{reading: {{time: at, fields: {{v: number}}}}}}
evidence: {{sample: {{of: reading}}}}
meaning: {{axes: {{size: {{range: [0, 9], value: "?v"}}}}}}
actions: {{note: {{when: "?size > 5", reversibility: reversible}}}}
"""
ARROW = "arrows: {{{name}: {{from: pump@{version}, to: fleet@1.0.0, reason: The same, axes: {{size: size}}}}}}"


def test_a_version_without_its_predecessors_arrow_is_noticed_until_it_has_one(tmp_path):
    def saved(template, **values):
        path = tmp_path / "declared.yaml"
        path.write_text(template.format(**values))
        return path

    def notices(version):
        rows = [{"at": "2026-03-02T09:00Z", "v": 1}]
        return ledger.run(saved(PURPOSE, name="pump", version=version), rows, entity="p1").notices

    with Ledger(tmp_path / "store") as ledger:
        for name in ("pump", "fleet"):
            ledger.declare(saved(PURPOSE, name=name, version="1.0.0"))
        ledger.arrows.declare(saved(ARROW, name="up", version="1.0.0"))
        assert notices("1.0.0") == []
        (notice,) = notices("1.0.1")
        assert "No arrow leads from pump@1.0.1 to fleet: up leaves only pump@1.0.0." in notice
        ledger.arrows.declare(saved(ARROW, name="up-again", version="1.0.1"))
        assert notices("1.0.1") == []
