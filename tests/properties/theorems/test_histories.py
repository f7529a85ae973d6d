"""The theorems about histories, on generated worlds."""

from collections import defaultdict
from datetime import timedelta

import pytest
from properties.theorems.judge import ABSENCES, closure, items
from properties.theorems.worlds import CONDITIONS

from rightful import Ledger

WINDOWS = {"2h": timedelta(hours=2), "20m": timedelta(minutes=20)}
HALF_LIVES = {"5m": timedelta(minutes=5), "1h": timedelta(hours=1)}


def needs_a_person(purpose, action):
    declared, policy = purpose["actions"][action["core:name"]], purpose["policy"]
    reversibility = declared.get("reversibility", "irreversible")
    return (
        declared.get("approval", "operator" if reversibility == "irreversible" else "none") != "none"
        or policy.get("advisory")
        or ("escalate" in policy and declared.get("risk") == "high")
        or (reversibility != "reversible" and action["alg:confidence"] < policy.get("full-confidence", 0.8))
    )


def exact_call(node):
    return node.case, node.get("core:name"), node.under("arg:"), set(node.all("alg:conflictOn"))


def test_t1_a8_every_action_has_one_chain_in_one_purpose_and_its_warrant(holds, played):
    def theorem(world):
        graph = played(world)
        for action in graph.of("Action"):
            purpose, call = world["purposes"][action.purpose], action["prov:wasGeneratedBy"]
            declared = purpose["actions"][action["core:name"]]
            (aggregate,) = [node for node in action.cone if node.kind == "AggregatedMeaning"]
            assert (call.kind, graph.results[call], aggregate.operator) == ("SelectAction", [action], "Aggregate")
            assert aggregate in call.all("prov:used") and action.grounds == [aggregate]
            # An approved action is decided on an aggregate of its own run, not on the one that was put to the person.
            assert (aggregate.run, aggregate.case) == (action.run, action.case)
            assert CONDITIONS[declared["when"]](aggregate["axis:x"])
            floor = max(purpose["policy"]["restricted-confidence"], declared.get("confidence", 0))
            assert action["alg:confidence"] == aggregate["alg:confidence"] >= floor
            approval = action.get("alg:approval")
            assert (
                approval is None
                or (approval["core:verdict"], approval.run) == ("approved", action.run)
                or (approval["core:answers"].kind == "Hold")
            )
            if needs_a_person(purpose, action):
                request = approval["core:answers"]
                assert exact_call(request) == exact_call(action) and action.time < request["alg:validUntil"]
            if aggregate.all("alg:conflictOn") and purpose["aggregate"].get("on-conflict", "hold") == "hold":
                assert approval
                yield "released"
            yield action["alg:approvalState"]
            yield from (
                ["borrowed"]
                if any(node.kind == "Meaning" and node.purpose != action.purpose for node in action.cone)
                else []
            )

    holds(theorem, "autonomous human-approved borrowed")


def test_a2_an_answer_closes_its_request_and_a_denial_stands(holds, played):
    def theorem(world):
        graph = played(world)
        answers = graph.of("Approval")
        assert len({answer["core:answers"] for answer in answers}) == len(answers)
        attempts = [
            node for node in graph.nodes if node.kind == "Action" or (node.get("alg:role") and node.get("alg:entity"))
        ]
        for answer in answers:
            request = answer["core:answers"]
            assert not any(request in node.cone for node in graph.nodes if node.kind not in ABSENCES)
            yield answer["core:verdict"]
            for later in attempts if answer["core:verdict"] == "denied" else ():
                if later.place > answer.place and later.time < request["alg:validUntil"]:
                    assert exact_call(later) != exact_call(request)
        yield from (block["alg:reason"] + "-block" for block in graph.of("Block"))

    holds(theorem, "approved denied denied-block")


def test_t2_a11_meaning_reaches_no_purpose_that_no_path_reaches(holds, played):
    def theorem(world):
        graph, reach = played(world), closure(world["arrows"].values())
        edges = {(arrow["from"], arrow["to"]) for arrow in world["arrows"].values()}
        for node in graph.of("Evidence", "Claim", "Feature", "Meaning", "Signal", "AggregatedMeaning", "Action"):
            for source in {each.purpose for each in node.cone if each.get("alg:purpose")} - {node.purpose}:
                assert (source, node.purpose) in reach and node.kind not in ("Evidence", "Claim", "Feature")
                yield "by-arrow" if (source, node.purpose) in edges else "by-path"
        for raw in graph.of("RawData"):
            if feedback := raw.get("alg:observes"):
                assert raw.grounds == []
                observer = next(node for node in graph.of("Context") if node.run == raw.run).purpose
                actor = feedback["alg:announces"].purpose
                yield "observed" if actor == observer or (actor, observer) in reach else "observed-without-arrow"
        speakers = {signal.purpose for signal in graph.of("Signal")}
        yield from ("isolated" for a in speakers for b in speakers if a != b and (a, b) not in reach)
        yield from ("cycle" for a, b in reach if a == b)

    holds(theorem, "by-arrow by-path isolated cycle observed-without-arrow")


def test_t4_a5_a_rejection_is_recorded_and_nothing_is_built_on_it(holds, played):
    def theorem(world):
        graph = played(world)
        for call in (node for node in graph.nodes if node.all("prov:used")):
            (result,) = graph.results[call]
            if any(used.kind == "Rejection" for used in call.all("prov:used")):
                assert result.kind == "Rejection"
        for node in graph.nodes:
            assert node.kind in ABSENCES or not any(each.kind in ABSENCES for each in node.cone)
        for rejection in graph.of("Rejection"):
            later = {node.kind for node in graph.nodes[rejection.place :] if node.run == rejection.run}
            if rejection.operator in ("Admit", "Transport"):
                assert later.isdisjoint(["Evidence", "Meaning", "Signal", "AggregatedMeaning", "Action"])
            elif rejection.operator == "Interpret":
                # Only this item's branch dies: Agg goes on with the signals that were in the window already.
                assert later.isdisjoint(["Meaning", "Signal"])
            yield from ["survivor"] if "Action" in later else []
            yield rejection.operator

    holds(theorem, "Admit FormClaim Interpret Signalize Transport survivor")


def test_t4_a6_bad_rows_are_kept_and_change_nothing_else(holds, played):
    def theorem(world):
        history = [
            step | {"rows": [row for row in step["rows"] if "fault" not in row]} if step["do"] == "rows" else step
            for step in world["history"]
        ]
        faults = [row["fault"] for step in world["history"] for row in step.get("rows", ()) if "fault" in row]
        graph = played(world)
        refusals = [each for each in graph.of("Rejection") if not each.get("alg:entity")]
        assert len(set(faults)) <= len(refusals) <= len(faults)
        # A row's line is in its record and in the message that supersedes it. A retraction may pick a bad row.
        runs, lines = {each.run for each in refusals}, ("alg:line", "core:description")
        if faults and not any(step.get("kind") == "RawData" for step in history):
            assert graph.canonical(runs, lines) == played(world | {"history": history}).canonical((), lines)
            yield from (each["alg:reason"] for each in refusals)

    holds(theorem, "bad-row unregistered-entity future", examples=20)


def test_t5_a4_a_history_replays_and_is_the_same_whatever_the_batches_and_restarts(holds, played):
    def theorem(world):
        graph = played(world)
        with Ledger(graph.file.parent) as ledger:
            assert (ledger.replay().findings, ledger.verify().findings) == ([], [])
            assert ledger.validate(graph.file).violations == ()
        assert graph.canonical() == played(world | {"batch": 1, "reopen": not world["reopen"]}).canonical()
        yield from (node.kind for node in graph.nodes)

    holds(theorem, "Action Transport Rejection Approval Withdrawal WindowBlock", examples=8)


def test_t6_a9_an_aggregate_counts_exactly_the_live_signals_of_its_purpose_and_entity(holds, played):
    def theorem(world):
        graph = played(world)
        for aggregate in graph.of("AggregatedMeaning"):
            policy, gone = world["purposes"][aggregate.purpose]["aggregate"], graph.withdrawn_before(aggregate)
            earlier = [signal for signal in graph.of("Signal") if signal.place < aggregate.place]
            own = [signal for signal in earlier if signal.case == aggregate.case]
            expected = [
                signal
                for signal in own
                if aggregate.time - WINDOWS[policy["window"]] < signal["alg:anchor"]["alg:time"] <= aggregate.time
                and signal["alg:confidence"] >= policy.get("min-confidence", 0)
                and gone.isdisjoint(signal.cone)
            ]
            assert sorted(items(*aggregate.grounds), key=lambda signal: signal.place) == expected
            assert aggregate["alg:count"] == len(expected)
            half_life = HALF_LIVES.get(policy.get("half-life"), WINDOWS[policy["window"]] / 2)
            age = aggregate.time - max(signal["alg:emittedAt"] for signal in expected)
            assert aggregate["alg:confidence"] <= 2 ** (1 - age / half_life) + 1e-9
            yield from ["beside-others"] if len({signal.purpose for signal in earlier}) > 1 else []
            yield from ["narrowed"] if expected != own else []
            yield from ("late" for signal in expected if signal["alg:emittedAt"] < signal.time)

    holds(theorem, "beside-others narrowed late")


def image(world, name, values, confidence):
    """A signal's values and confidence beyond an arrow, or None if it cannot cross. A composite does as its chain."""
    arrow = world["arrows"][name]
    if "via" in arrow:
        halfway = image(world, arrow["via"][0], values, confidence)
        return halfway and image(world, arrow["via"][1], *halfway)
    space = world["purposes"][arrow["to"]]["meaning"]
    mapped = {n: values[line["from"]] * line["scale"] + line["offset"] for n, line in arrow["axes"].items()}
    carried = {}
    for axis, value in (mapped | arrow["defaults"]).items():
        low, high = space["axes"][axis]["range"]
        if not (low <= value <= high or space["axes"][axis]["clamp"]):
            return None
        carried[axis] = min(max(value, low), high)
    return carried, confidence * space.get("calibration", 1)


def test_t7_a11_every_crossing_rode_a_standing_arrow_and_was_wrapped_again(holds, played):
    def theorem(world):
        graph = played(world)
        for node in (node for node in graph.nodes if node.get("alg:purpose") and node.kind != "Rejection"):
            if any(ground.get("alg:purpose") not in (None, node["alg:purpose"]) for ground in node.grounds):
                assert (node.kind, node.operator) == ("Meaning", "Transport")
        for signal in graph.of("Signal"):
            meaning = signal["alg:meaning"]
            if meaning.operator == "Transport":
                (first,) = [ground for ground in meaning.grounds if ground.kind == "Signal"]
                name = meaning["alg:rule"]["core:name"]
                arrow = world["arrows"][name]
                assert name in graph.arrows_before(meaning) and signal.operator == "Signalize"
                assert (first.purpose, meaning.purpose, signal.purpose) == (arrow["from"], arrow["to"], arrow["to"])
                assert all(signal[term] == first[term] for term in ("alg:entity", "alg:anchor", "alg:emittedAt"))
                values, confidence = image(world, name, first.under("axis:"), first["alg:confidence"])
                assert signal.under("axis:") == pytest.approx(values)
                assert signal["alg:confidence"] == pytest.approx(confidence)
                yield "composite" if "via" in arrow else "direct"
                yield from ["second-hop"] if first["alg:meaning"].operator == "Transport" else []

    holds(theorem, "direct composite second-hop")


def test_t7_every_authorised_path_is_available_and_the_audit_lists_it(holds, played):
    def theorem(world):
        graph, by_event = played(world), defaultdict(list)
        for signal in graph.of("Signal"):
            by_event[signal["alg:anchor"]].append(signal)
        for signals in by_event.values():
            standing = {name: world["arrows"][name] for name in graph.arrows_before(signals[0])}
            reached, refused = {signal.purpose: signal for signal in signals}, False
            assert len(reached) == len(signals)
            for name, arrow in standing.items():
                if "via" not in arrow and (signal := reached.get(arrow["from"])):
                    fits = image(world, name, signal.under("axis:"), 1) is not None
                    assert arrow["to"] in reached or not fits
                    refused |= not fits
            origin = signals[0].purpose
            reachable = {origin} | {target for source, target in closure(standing.values()) if source == origin}
            assert reached.keys() <= reachable if refused else reached.keys() == reachable
            yield "refused" if refused else f"reached-{len(reached)}"
            yield from ["after-removal"] if len(standing) < len(world["arrows"]) else []
        with Ledger(graph.file.parent) as ledger:
            listed = ledger.arrows.list()
        standing = {name: world["arrows"][name] for name in graph.arrows_before(graph.nodes[-1])}
        assert {each.arrows[0] for each in listed if each.kind != "path"} == standing.keys()
        assert {(each.source, each.target) for each in listed} == {
            (a, b) for a, b in closure(standing.values()) if a != b
        }

    holds(theorem, "reached-1 reached-3 refused after-removal")


def test_a10_nothing_decided_after_a_withdrawal_rests_on_it(holds, played):
    def theorem(world):
        graph = played(world)
        for node in graph.of("Claim", "Feature", "Signal", "AggregatedMeaning", "Action"):
            assert graph.withdrawn_before(node).isdisjoint(node.cone)
        for withdrawal in graph.withdrawals:
            record, decided = withdrawal["core:withdraws"], graph.of("AggregatedMeaning", "Action")
            touched = {node.case for node in decided if record in node.cone}
            for node in (node for node in decided if node.place > withdrawal.place and node.case in touched):
                yield from [
                    f"recovered-{node.kind}",
                    "superseded" if withdrawal.get("core:replacedBy") else record.kind,
                ]
                yield from ["across-arrow"] if record.get("alg:purpose") not in (None, node["alg:purpose"]) else []

    witnesses = "recovered-Action recovered-AggregatedMeaning RawData Evidence Signal superseded across-arrow"
    holds(theorem, witnesses, rare="Claim")
