"""How the algebra's records read. To describe a class, add a case to `line`.

`outline.py` chooses which of them an explanation shows.
"""

from collections.abc import Mapping
from datetime import datetime

from rightful.algebra import records
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.outcomes import OUTCOMES, Outcome, main_result, step
from rightful.algebra.outline import AlgebraOutline, purpose_of, raw_data_of
from rightful.algebra.row_retraction import StoredRow
from rightful.algebra.vectors import similarity
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.readable_json import readable_json
from rightful.core.records import Record, Scalar
from rightful.core.times import show_duration, show_time
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View
from rightful.provenance import explain as core
from rightful.provenance.describers import Conclusion, Describer, Line, Outline, Question, with_id

_PAYLOAD_SHOWN = 120


def line(view: View, record: Record) -> Line:
    """Say how one of the algebra's records reads, or one of core's that it refers to."""
    if isinstance(record, Outcome):
        return _outcome_line(view, record)
    match record:
        case records.AggregatedMeaning():
            return _aggregate_line(view, record)
        case records.Signal():
            return _signal_line(view, record)
        case records.Meaning():
            return _meaning_line(view, record)
        case records.Feature():
            return _feature_line(view, record)
        case records.Claim():
            return _claim_line(record)
        case records.Evidence():
            return _evidence_line(view, record)
        case records.RawData():
            return _raw_data_line(record)
        case records.Event():
            return Line("event", f"{record.name} of {record.candidate}, {_span(record) or show_time(record.time)}")
        case records.RowRetraction():
            made = f"{show_time(record.generated_at_time)} by {record.by}"
            return Line("retracted", f"the row {record.row}, {made}: {record.description}")
        case records.Timer():
            return Line("timer", f"{record.name}, due {show_time(record.due_at)}")
        case records.Profile():
            return Line("profile", ", ".join(_exact(record.attributes)))
        case records.EntityMerge():
            names = [_name_of(entity) for entity in view.records([record.duplicate, record.entity])]
            return Line("merge", with_id(f"{names[0]} into {names[1]}, by {record.by}: {record.description}", record))
        case records.SourceTrust():
            setting = f"{record.source} {_show(record.trust)} since {show_time(record.time)}"
            return Line("trust", with_id(f"{setting}, by {record.by}: {record.description}", record))
        case records.CarryOver():
            return _carry_over_line(view, record)
        case records.Window():
            return Line("window", counted(record.count, "item"))
        case records.WindowBlock():
            span = f"{show_time(record.earliest)} to {show_time(record.latest)}"
            return Line("block", f"{counted(record.count, 'item')}, {span}")
    return core.line(view, record)


def _name_of(entity: records.Entity) -> str:
    return "an erased entity" if entity.erased else entity.name


def _carry_over_line(view: View, carry_over: records.CarryOver) -> Line:
    for original in view.records(carry_over.was_derived_from):
        if isinstance(original, records.Evidence | records.Claim):
            return Line("carried", f"from {view.record(original.entity).name} under {purpose_of(view, original).key}")
    return Line("carried", "from an erased entity")


def _outcome_line(view: View, outcome: Outcome) -> Line:
    entity = view.record(outcome.entity).name if outcome.entity else None
    word = OUTCOMES[outcome.type].replace("-", " ")
    text = f"{word} {show_time(outcome.generated_at_time)}"
    if isinstance(outcome, records.NonEmission):
        return Line(str(entity), text)

    if isinstance(outcome, records.Action):
        text += f", {outcome.approval_state}"
    else:
        text += f", {outcome.reason}. {outcome.description or ''}"
    if isinstance(outcome, records.Request | records.Hold) and outcome.role:
        text += f" It waits for: {outcome.role}."
    return Line(_outcome_label(outcome, entity), text.rstrip())


def _outcome_label(outcome: Outcome, entity: str | None) -> str:
    """Say what was made or refused, with what arguments and for whom, such as `cool (by 2) fridge-1`."""
    if not entity:
        words = ["row"]
    elif not outcome.name:
        words = [step(outcome)]
    elif step(outcome) == "action":
        words = [outcome.name]
    else:
        words = [step(outcome), outcome.name]

    words += [f"({argument})" for argument in _exact(_arguments_of(outcome))]
    if entity:
        words.append(entity)
    return " ".join(words)


def _arguments_of(record: Record) -> Mapping[str, Scalar]:
    if isinstance(record, records.Action | records.ActionControl | records.Claim):
        return record.arguments
    return {}


def _aggregate_line(view: View, aggregate: records.AggregatedMeaning) -> Line:
    span = show_duration(purpose_of(view, aggregate).aggregate.window)
    parts = _rounded(aggregate.axes)
    for name, direction in purpose_of(view, aggregate).meaning.directions.items():
        parts.append(f"similarity to {name} {_show(similarity(aggregate.axes, direction.vector))}")
    parts.append(f"{counted(aggregate.count, 'signal')} in {span}")
    if aggregate.conflict_on:
        parts.append(f"CONTESTED on {', '.join(aggregate.conflict_on)}")
    else:
        parts.append("no conflict")
    parts.append(f"confidence {_show(aggregate.confidence)}")
    return Line("aggregate", ", ".join(parts))


def _signal_line(view: View, signal: records.Signal) -> Line:
    weight = signal.importance * signal.trust * signal.relevance
    parts = [show_time(signal.emitted_at), *_scores(view, signal), f"weight {_show(weight)}"]
    if signal.revises:
        parts.append(f"revises {signal.revises.short}")
    if view.record(signal.context).opposed_claim:
        parts.append("amid OPPOSED claims")
    return Line("signal", ", ".join(parts))


def _scores(view: View, signal: records.Signal) -> list[str]:
    """Write a signal's axes, and say where they are not just what their rules gave."""
    space = purpose_of(view, signal).meaning
    scores = []
    for name, value in signal.axes.items():
        note = " (log)" if space.axes[name].normalization == "log" else ""
        scores.append(f"{name} {_show(value)}{note}")
    if space.normalization == "unit-sphere":
        scores.append("on the unit sphere")
    return scores


def _meaning_line(view: View, meaning: records.Meaning) -> Line:
    axes = _rounded(meaning.axes)
    # Only a meaning that came along an arrow has a name, which is the arrow's.
    if not meaning.name:
        return Line("meaning", ", ".join(axes))
    arrow = stored(Arrow, meaning.rule, view)
    parts = [meaning.name, f"from {arrow.source_purpose}", *axes]
    if arrow.conditions:
        parts.append(f"allowed by {' and '.join(arrow.conditions)}")
    return Line("transport", ", ".join(parts))


def _feature_line(view: View, feature: records.Feature) -> Line:
    if feature.fields:
        text = f"{feature.name} ({', '.join(_rounded(feature.fields))})"
    else:
        text = f"{feature.name} {_show(feature.value)}"
    windows: list[Iri[records.Window]] = [Iri(iri) for iri in feature.grounds if iri.kind == "Window"]
    if windows:
        most = max(window.count for window in view.records(windows))
        if span := purpose_of(view, feature).features[feature.name].over:
            text += f", from {counted(most, 'item')} over {show_duration(span)}"
    return Line("feature", text)


def _claim_line(claim: records.Claim) -> Line:
    name = claim.name
    if claim.status != "active":
        name += f" ({claim.status})"
    parts = [name, *_exact(claim.arguments), f"confidence {_show(claim.confidence)}"]
    evidence_by_stance = {
        "for": claim.supported_by,
        "against": claim.contradicted_by,
        "qualifying": claim.qualified_by,
        "neutral": claim.neutral_evidence,
    }
    for stance, evidence in evidence_by_stance.items():
        if evidence:
            parts.append(f"{len(evidence)} {stance}")
    return Line("claim", ", ".join(parts))


def _evidence_line(view: View, evidence: records.Evidence) -> Line:
    parts = _exact(evidence.fields) or [evidence.name]
    if span := _span(evidence):
        parts.append(span)
    if raw_data := raw_data_of(view, evidence):
        parts.append(with_id(_place(raw_data), evidence))
    return Line("evidence", ", ".join(parts))


def _span(record: records.Event | records.Evidence) -> str | None:
    """Say when an event that lasts began and ended."""
    if record.start_time is None or record.end_time is None:
        return None
    length = show_duration(record.end_time - record.start_time)
    return f"{show_time(record.start_time)} to {show_time(record.end_time)} ({length})"


def _raw_data_line(raw_data: records.RawData) -> Line:
    payload = readable_json(raw_data.payload)
    if len(payload) > _PAYLOAD_SHOWN:
        payload = payload[:_PAYLOAD_SHOWN] + "…"
    return Line("input", f"{_place(raw_data)}: {payload}")


def _place(raw_data: records.RawData) -> str:
    if raw_data.line:
        return f"{raw_data.file} line {raw_data.line}"
    return str(raw_data.file)


def _show(value: Scalar) -> str:
    """Write a value for a person. A float has four digits, or as many as leave it one after the point."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return show_time(value)
    if isinstance(value, float):
        whole_digits = len(str(int(abs(value))))
        return f"{value:.{max(4, whole_digits + 1)}g}"
    return str(value)


def _rounded(values: Mapping[str, Scalar]) -> list[str]:
    """Write computed values, each after its name."""
    return [f"{name} {_show(value)}" for name, value in values.items()]


def _exact(values: Mapping[str, Scalar]) -> list[str]:
    """Write values that a person may look for in the input, each after its name and with all its digits."""
    shown = []
    for name, value in values.items():
        if isinstance(value, float):
            shown.append(f"{name} {value:.12g}")
        else:
            shown.append(f"{name} {_show(value)}")
    return shown


def conclusion(view: View, record: Record) -> Conclusion:
    """Put a claim, a signal, an action, or what stands in an action's place, into plain values."""
    assert isinstance(record, records.Claim | records.Signal | records.Action | records.ControlRecord)
    if isinstance(record, records.Signal):
        name = None
        values: Mapping[str, Scalar] = record.axes
    else:
        name = record.name
        values = _arguments_of(record)
    return Conclusion(
        id=record.iri,
        entity=view.record(record.entity).name,
        purpose=purpose_of(view, record).key,
        name=name,
        time=record.generated_at_time,
        values=dict(values),
    )


def outline(question: Question) -> Outline:
    """Make the outline that shows records in this file's words."""
    return AlgebraOutline(question, line)


DESCRIBER = Describer(
    line=line,
    outline=outline,
    main_record=main_result,
    conclusion=conclusion,
    retractable=(
        records.RawData.type,
        records.Evidence.type,
        records.Claim.type,
        records.Signal.type,
        records.EntityMerge.type,
        records.SourceTrust.type,
    ),
    shared=StoredRow.behind,
    results=OUTCOMES,
)
