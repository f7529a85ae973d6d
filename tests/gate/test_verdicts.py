"""How a verdict reads."""

from rightful import Ledger
from rightful.web.browsing.decisions import Decisions
from rightful.web.browsing.particulars import particulars

POLICY = """\
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: allow
  refund: {mode: ask, needs: {order: id}}
"""


def test_a_denial_gives_its_cause_before_the_question_that_nobody_was_asked(tmp_path):
    (tmp_path / "gate.yaml").write_text(POLICY)
    with Ledger(tmp_path / "store") as ledger:
        gate = ledger.gate(tmp_path / "gate.yaml", conversation="ticket", create=True)
        verdict = gate.decide("refund", {"id": "A1"})
        assert str(verdict).startswith("deny: refund. There is no evidence of order A1.")
        assert verdict.reasons[1:] == ["The policy asks a person about refund."]

        (row,) = Decisions(ledger.session).matching("")
        view = ledger.session.view()
        assert particulars(view, view.record(row.id)).reason == " ".join(verdict.reasons)
