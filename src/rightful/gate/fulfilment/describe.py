"""How the findings on a contract read. The values that a rule read come from its results, unless those are erased."""

from rightful.contracts import records as contracts
from rightful.contracts.identity import short
from rightful.contracts.obligations import criteria_of
from rightful.core.times import show_to_the_second
from rightful.gate import records
from rightful.gate.fulfilment.calls import AttemptedCall
from rightful.gate.fulfilment.judging import evaluate_on
from rightful.ledger.view import View
from rightful.provenance.describers import Conclusion, Line
from rightful.provenance.validity import Validity

FINDING_IN_WORDS: dict[records.FulfilmentFinding, str] = {
    "fulfilled": "fulfilled",
    "broken": "broken",
    "unknown": "not yet known",
}


def contract_of(view: View, fulfilment: records.Fulfilment) -> contracts.Contract:
    """Read the contract that was assessed."""
    (contract,) = [ground for ground in view.records(fulfilment.grounds) if isinstance(ground, contracts.Contract)]
    return contract


def traces_of(view: View, finding: records.ObligationFinding) -> list[str]:
    """Write a criterion's rule with the values that it read, once for each result."""
    traces = []
    grounds = view.records(finding.grounds)
    for result in grounds:
        if not isinstance(result, records.MeasuredResult):
            continue
        measured_under = AttemptedCall(view, view.record(result.attempt)).contract
        assert measured_under
        contract = view.record(measured_under)
        (criterion,) = [found for found in criteria_of(view, contract).values() if found.reference == finding.name]
        traces.append(evaluate_on(result, criterion, view, contract=contract).trace())
    return traces


def line(view: View, record: records.Fulfilment | records.ObligationFinding) -> Line:
    """Say how a finding reads, and whether something that it rests on has since been retracted or erased."""
    if isinstance(record, records.Fulfilment):
        when = show_to_the_second(record.generated_at_time)
        text = f"the contract {short(contract_of(view, record).identity)} in {record.conversation}, {when}"
        if record.description:
            text += f". {record.description}"
    else:
        text = " ".join([f"{record.name}: {record.description}", *(f"{trace}." for trace in traces_of(view, record))])
    if not Validity(view).stands(record):
        text += "  IN DOUBT: a result was retracted or erased"
    return Line(FINDING_IN_WORDS[record.finding], text)


def conclusion(view: View, fulfilment: records.Fulfilment) -> Conclusion:
    """Put the finding on a contract into plain values."""
    return Conclusion(
        id=fulfilment.iri,
        entity=fulfilment.conversation,
        purpose=short(contract_of(view, fulfilment).identity),
        name=fulfilment.finding,
        time=fulfilment.generated_at_time,
        values={},
    )
