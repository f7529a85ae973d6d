"""How core's records read: withdrawals, erasures, approvals, enrolments, tokens and loads. See `line`."""

from typing import Any

from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger import records
from rightful.ledger.cones import cone_iris
from rightful.ledger.view import View
from rightful.ledger.withdrawals import Withdrawals
from rightful.provenance.approvals.answers import how_signed
from rightful.provenance.describers import (
    Describer,
    Ground,
    Line,
    Node,
    Question,
    Visit,
    grounds_to_show,
    is_result,
    line_of,
    plain_line,
    with_id,
)
from rightful.provenance.explanation import Explanation

_WITHDRAWALS_SHOWN = 10


def line(view: View, record: Record) -> Line:
    """Say how one of core's records reads, or an erased record of any module."""
    if record.erased:
        return Line(record.iri.kind.lower(), with_id("erased", record))
    match record:
        case records.Withdrawal():
            return _withdrawal_line(record)
        case records.Erasure():
            return _erasure_line(record)
        case records.ErasureNotice():
            return Line("notice", f"some entries were erased by {record.grounds[0].short}")
        case records.Approval():
            return _approval_line(view, record)
        case records.Approver():
            roles = ", ".join(record.holds_role) or "nobody"
            return Line("enrolment", f"{record.name} signs as {roles}")
        case records.Token():
            made = show_time(record.generated_at_time)
            return Line("token", f"{record.name}, with the role {record.access}, made {made}")
        case records.Load():
            return _load_line(record)
    return plain_line(record)


def _load_line(load: records.Load) -> Line:
    origin = f"from {', '.join(load.source)}, loaded {show_time(load.generated_at_time)} by {load.by}"
    text = f"{load.name}@{load.version}, {counted(load.triples, 'triple')} {origin}"
    return Line("shapes" if load.holds_shapes else "graph", with_id(text, load))


def _withdrawal_line(withdrawal: records.Withdrawal) -> Line:
    made = show_time(withdrawal.generated_at_time)
    if withdrawal.by:
        made += f" by {withdrawal.by}"
    return Line("withdrawn", f"{withdrawal.withdraws.short}, {made}: {withdrawal.description}")


def _erasure_line(erasure: records.Erasure) -> Line:
    # It covers a whole subject by a name with an `@` in it, and a single entry by one without.
    subjects = sum("@" in str(covered) for covered in erasure.covers)
    entries = len(erasure.covers) - subjects
    extent = counted(subjects, "subject")
    if entries:
        extent += f", {entries:,} of other subjects' entries"
    when = show_time(erasure.generated_at_time)
    return Line("erasure", f"{extent}, by {erasure.by}, {when}, signed: {erasure.description}")


def _approval_line(view: View, approval: records.Approval) -> Line:
    approver = view.record(approval.was_attributed_to)
    parts = [f"by {approver.name}", show_time(approval.generated_at_time), how_signed(approval)]
    if approval.description is not None:
        parts.append(approval.description)
    return Line(approval.verdict, ", ".join(parts))


def _facts_with_type(record: Record) -> dict[str, Any]:
    """Give a record's values, after the name of its class."""
    return {"type": record.iri.kind, **record.facts}


class ConeStatus:
    """The cone of the record that was asked about, and what in it has been withdrawn. Making one reads it all."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self.cone = cone_iris(question.view, question.record)
        self.withdrawn = self._find_withdrawals()
        """The withdrawal of each record in the cone that has one."""

    def _find_withdrawals(self) -> dict[Iri, Record]:
        view = self._question.view
        withdrawals = Withdrawals(view, view.subject_of(self._question.record.iri))
        if not withdrawals:
            return {}
        found = {}
        for ground in self.cone:
            withdrawal = withdrawals.of(ground)
            if withdrawal and self._was_known(withdrawal):
                found[ground] = withdrawal
        return found

    def _was_known(self, withdrawal: Record) -> bool:
        known_at = self._question.known_at
        if known_at is None:
            return True
        assert isinstance(withdrawal, records.Withdrawal)
        return withdrawal.generated_at_time <= known_at

    def summary(self) -> Explanation:
        """Give the closing line of an explanation, with the first few withdrawals below it."""
        verdict = "nothing retracted"
        if self.withdrawn:
            verdict = "UNFIT: it rests on what was withdrawn"
        size = counted(len(self.cone) - 1, "record")

        because = []
        for withdrawal in list(self.withdrawn.values())[:_WITHDRAWALS_SHOWN]:
            label, text = line(self._question.view, withdrawal)
            because.append(Explanation(label=label, text=text, id=withdrawal.iri, facts=_facts_with_type(withdrawal)))
        return Explanation(
            label="provenance",
            text=f"{self._question.record.iri.short}: complete, {size}, {verdict}",
            facts={"withdrawn": list(self.withdrawn)},
            because=because,
        )


class _Outline:
    """Shows a record with its grounds, the request that it answers, and the status of its cone."""

    def __init__(self, question: Question) -> None:
        self._view = question.view
        self._status = ConeStatus(question)

    def node(self, visit: Visit) -> Node:
        record = visit.record
        label, text = line(self._view, record)
        if record.iri in self._status.withdrawn:
            text += "  WITHDRAWN"

        below: list[Ground | Explanation] = [*grounds_to_show(self._view, record.grounds)]
        if visit.is_root:
            if isinstance(record, records.Approval):
                below.append(self._request(record))
            below.append(self._status.summary())
        return Node(label=label, text=text, facts=_facts_with_type(record), below=below)

    def _request(self, approval: records.Approval) -> Explanation:
        """Show what an approval answers: a result in its module's words, and anything else by its class."""
        request = self._view.record(approval.answers)
        if is_result(request):
            label, text = line_of(self._view, request)
        else:
            label, text = line(self._view, request)
        return Explanation(label=label, text=text, id=request.iri)


DESCRIBER = Describer(line=line, outline=_Outline, retractable=("core:Load",))
