"""The theorems about the language: what happens when the operators are composed by hand, rightly or wrongly."""

from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st
from properties.theorems.worlds import ENTITIES, KEYS, load, one, purposes
from support import ACT, meaning, minute, purpose

from rightful import BadInput, algebra
from rightful.algebra import Control, Emission, ReadyMeaning, Rejection, Sandbox
from rightful.algebra.arrows.model import Arrow, AxisMap
from rightful.algebra.arrows.registry import registered


def emitted(*results):
    return [result.value for result in results if isinstance(result, Emission)]


def forward(sandbox, declared, value, entity="e", at=0):
    """The chain as far as σ."""
    admission = sandbox.start(declared, entity, minute(at))
    raw, event = sandbox.perceive(admission, "reading", {"value": float(value)})
    evidence = emitted(algebra.admit(admission, raw, event, "sample"))
    claims = emitted(*[algebra.form_claim(admission, evidence, name) for name in declared.claims])
    full = algebra.assemble_context(admission, evidence, claims)
    features = emitted(*[algebra.compute_feature(full, evidence, name) for name in declared.features])
    signals = emitted(algebra.signal(full, event, evidence, features))
    return SimpleNamespace(admission=admission, full=full, raw=raw, event=event, evidence=evidence, signals=signals)


def halts(operator, context, *arguments):
    """The rejection that a call gives, having checked that it is all that the call left behind."""
    run = context.transaction
    before, live = len(run.minted), deepcopy(run.effects)
    result = operator(context, *arguments)
    assert isinstance(result, Rejection)
    activity, rejection = run.minted[before:]
    assert (rejection, rejection["prov:wasGeneratedBy"], run.effects) == (result.record, activity.iri, live)
    return activity.iri.kind, result.reason


@st.composite
def settings(draw):
    """Purposes, and readings for them. The last reading's run is left open."""
    declared = [draw(purposes(key)) for key in (KEYS[0], draw(one(*KEYS[1:])))]
    readings = st.tuples(one(*declared), one(4, 8, 2, 5, 0, -2), one(*ENTITIES))
    return draw(st.lists(readings, min_size=4, max_size=6))


def runs_of(sandbox, setting):
    for at, (declared, value, entity) in enumerate(setting):
        run = forward(sandbox, load(declared), value, entity, at)
        algebra.aggregate(run.full, run.signals)
        yield run


def test_t3_a8_psi_takes_nothing_but_its_own_aggregate_as_wrapped(holds, conforms, full_size):
    def theorem(setting):
        sandbox = Sandbox()
        runs = list(runs_of(sandbox, setting))
        context = runs[-1].full
        here = context.entity.iri, context.purpose.iri
        for record in [record for run in runs for record in run.full.transaction.minted]:
            wrapped = ReadyMeaning(*here, record, record.get("alg:confidence"))
            ill_typed = [(context, record), (context, replace(wrapped, confidence=2.0)), (runs[-1].admission, wrapped)]
            if record.type == "alg:AggregatedMeaning" and (record["alg:entity"], record["alg:purpose"]) == here:
                result = algebra.select_action(context, wrapped, "go")
                assert isinstance(result, Emission | Control)
                yield type(result).__name__
            else:
                ill_typed.append((context, wrapped))
                yield record.iri.kind
            for where, given in ill_typed:
                assert halts(algebra.select_action, where, given, "go")[0] == "SelectAction"
        assert conforms(sandbox)

    witnesses = "Emission RawData Evidence Claim Feature Meaning Signal AggregatedMeaning"
    holds(theorem, witnesses, settings(), 10 if full_size else 5)


def test_t6_a11_agg_rejects_a_set_exactly_when_it_mixes_purposes(holds, conforms, full_size):
    def theorem(case):
        (setting, choices), sandbox = case, Sandbox()
        runs = list(runs_of(sandbox, setting))
        context, pool = runs[-1].full, [signal for run in runs for signal in run.signals]
        for choice in choices:
            signals = [signal for place, signal in enumerate(pool) if place in choice]
            if foreign := [signal for signal in signals if signal["alg:purpose"] != context.purpose.iri]:
                assert halts(algebra.aggregate, context, signals) == ("Aggregate", "wrong-purpose")
                yield "mixed" if len(foreign) < len(signals) else "foreign"
                yield from ["of-another-entity"] if all(s["alg:entity"] != context.entity.iri for s in foreign) else []
            else:
                result = algebra.aggregate(context, signals)
                assert isinstance(result, Emission | Control)
                for aggregate in emitted(result):
                    assert aggregate["alg:purpose"] == context.purpose.iri
                    yield "closed"
        assert conforms(sandbox)

    subsets = st.lists(st.sets(st.integers(0, 5), min_size=1, max_size=3), min_size=6, max_size=6)
    holds(theorem, "mixed foreign of-another-entity closed", st.tuples(settings(), subsets), 15 if full_size else 8)


# The seven invalid compositions. Each is followed by its valid form, to show that the halt cost the run nothing.

A, B, C = (purpose(purpose=name, features={"f": "?value"}, actions={"go": ACT}) for name in "abc")


def arrow(source, target):
    ends = {"source_purpose": source.key, "target_purpose": target.key}
    return Arrow(
        name=source.name + target.name, **ends, reason="Agreed", axes={"x": AxisMap(name="x", source_axis="x")}
    )


@pytest.fixture
def sandbox(conforms):
    opened = Sandbox()
    opened.declare(A, B, C)
    yield opened
    assert conforms(opened)


def test_a5_t4_agg_rejects_a_meaning_that_skipped_sigma(sandbox):
    run = forward(sandbox, A, 1)
    bare = algebra.interpret(run.full, run.event, run.evidence, []).value
    assert halts(algebra.aggregate, run.full, [*run.signals, bare]) == ("Aggregate", "wrong-type")
    assert algebra.aggregate(run.full, run.signals).value["alg:count"] == 1


def test_a5_a8_t3_psi_rejects_a_signal_that_skipped_agg(sandbox):
    run = forward(sandbox, A, 1)
    for given in (*run.signals, algebra.action_ready(*run.signals)):
        assert halts(algebra.select_action, run.full, given) == ("SelectAction", "wrong-type")
    assert emitted(
        algebra.select_action(run.full, algebra.action_ready(algebra.aggregate(run.full, run.signals).value))
    )


@pytest.mark.parametrize("entity", ["e", "another"])
def test_a5_t6_agg_rejects_signals_of_two_purposes(sandbox, entity):
    foreign, run = forward(sandbox, B, 1, entity).signals, forward(sandbox, A, 1)
    assert halts(algebra.aggregate, run.full, run.signals + foreign) == ("Aggregate", "wrong-purpose")
    assert algebra.aggregate(run.full, run.signals).value["alg:count"] == 1


def test_a5_a1_chi_rejects_the_admission_context(sandbox):
    run = forward(sandbox, A, 1)
    halted = halts(algebra.compute_feature, run.admission, run.evidence, "f")
    assert halted == ("ComputeFeature", "wrong-stage")
    assert emitted(algebra.compute_feature(run.full, run.evidence, "f"))


def test_a5_a3_iota_rejects_the_full_context(sandbox):
    run = forward(sandbox, A, 1)
    assert halts(algebra.admit, run.full, run.raw, run.event, "sample") == ("Admit", "wrong-stage")
    assert emitted(algebra.admit(run.admission, run.raw, run.event, "sample"))


def test_a5_t2_pi_rejects_an_undeclared_pair(sandbox):
    sandbox.declare(arrow(B, A))
    (signal,), context = forward(sandbox, A, 1).signals, forward(sandbox, B, 1).full
    assert halts(algebra.transport, context, signal) == ("Transport", "no-arrow")
    sandbox.declare(arrow(A, B))
    assert emitted(algebra.transport(forward(sandbox, B, 1).full, signal))


def test_a5_t7_two_crossings_in_turn_mint_no_third_arrow(sandbox):
    sandbox.declare(arrow(A, B), arrow(B, C))
    first = signal = forward(sandbox, A, 7).signals[0]
    for target in (B, C):
        context = algebra.assemble_context(sandbox.start(target, "e", minute(0)))
        signal = algebra.rewrap(context, algebra.transport(context, signal).value).value
    assert (signal["alg:purpose"], signal["axis:x"]) == (context.purpose.iri, 7)
    assert halts(algebra.transport, context, first) == ("Transport", "no-arrow")
    assert [each.name for each in registered(context.transaction.view)] == ["ab", "bc"]
    assert sandbox.turtle().count("alg:sourcePurpose") == 2


# A7

HOT = {"hot": {"of": "sample", "supports": "?value > 100", "contradicts": "?value < 90"}}


def read_after(declared, history, value):
    sandbox = Sandbox()
    runs = [forward(sandbox, declared, each, at=at) for at, each in enumerate([*history, value])]
    return runs[-1].signals[0]["axis:x"]


def test_a7_the_same_evidence_means_another_thing_in_another_state():
    declared = purpose(claims=HOT, meaning=meaning("IF(?hot, ?value, 0)"))
    assert [read_after(declared, history, 95) for history in ([120], [80], [120], [120, 80])] == [95, 0, 95, 0]


def test_a7_a_meaning_declared_state_invariant_is_the_same_in_every_state(holds):
    declared = purpose(claims=HOT, meaning=meaning("?value / 2", **{"state-invariant": True}))

    def theorem(history):
        assert read_after(declared, history, 95) == 47.5
        yield next(("hot" if each > 100 else "cool" for each in reversed(history) if each != 95), "blank")

    holds(theorem, "hot cool blank", st.lists(one(80, 95, 120), max_size=4), 15)


@pytest.mark.parametrize(
    "rule", ["IF(?hot, 1, 0)", "?previous_value", "?f", "?since_event", "IF(EXISTS { ?k a alg:Claim }, 1, 0)"]
)
def test_a7_invariance_cannot_be_declared_of_a_rule_that_reads_state(rule):
    purpose(claims=HOT, features={"f": "?value"}, meaning=meaning(rule))
    with pytest.raises(BadInput, match="declared state-invariant"):
        purpose(claims=HOT, features={"f": "?value"}, meaning=meaning(rule, **{"state-invariant": True}))
