"""HYP-003, that each identity depends on its own domain alone, and HYP-006, that a search ends honestly."""

import random
from collections import Counter

import pytest
from support.catalogues import Shelf, chain, pigeons

from rightful import Ledger
from rightful.contracts.resolver import formula


def generated(dice, name):
    """A small catalogue with providers, exclusions and cycles, and a task's needs."""
    lines = [f"skill:{name}-{n}" for n in range(5)]

    def edges(most, among=lines, ranges=("*", "*", "*", "^1", ">=1.1")):
        return {line: dice.choice(ranges) for line in dice.sample(among, dice.randint(0, most))}

    def keys(line):
        others = [each for each in lines if each != line]
        rare = {"provides": edges(1, others, ["1.1.0"]), "conflicts-with": edges(1, others)}
        common = {"requires": edges(2, others), "outputs": ["patch", "report", "log"]}
        return common | (rare if dice.random() < 0.4 else {})

    artifacts = {f"{line}@{v}": keys(line) for line in lines for v in dice.sample(["1.0.0", "1.1.0", "2.0.0"], 2)}
    return artifacts, {lines[0]: "*"} | edges(2, ranges=["*", "*", "^2"])


def shuffled(dice, value):
    if isinstance(value, dict):
        return {key: shuffled(dice, value[key]) for key in dice.sample(list(value), len(value))}
    return [shuffled(dice, each) for each in dice.sample(value, len(value))] if isinstance(value, list) else value


@pytest.fixture
def shelf(ledger, tmp_path):
    return Shelf(ledger, tmp_path)


def test_hyp_003_each_identity_depends_on_its_own_domain_alone(shelf, tmp_path):
    dice, states, frozen = random.Random(3), Counter(), []
    with Ledger(tmp_path / "elsewhere" / "store") as ledger:
        other = Shelf(ledger, tmp_path / "elsewhere").publish(chain(2, 2, "unrelated"))
        for n in range(24):
            artifacts, needs = generated(dice, f"w{n}")
            shelf.publish(artifacts)
            files = [{k: v for k, v in artifacts.items() if f"-{line}@" in k} for line in range(5)]
            for file in shuffled(dice, files):
                other.publish(file)
            outside = {"id": f"skill:w{n}-0@3.0.0", "artifact": {"producer": "model", "inputs": ["a", "b"]}}
            keys = {"proposals": ["junk", dice.choice(list(artifacts)), outside], "excludes": ["x", "y"]}
            first, second = shelf.resolve(needs, **keys), other.resolve(shuffled(dice, needs), **shuffled(dice, keys))
            identities = first.receipt, first.contract
            assert (second.receipt, second.contract, second.explanation) == (*identities, first.explanation)
            reworded = shelf.contracts.reword(first.receipt, f"{first.text}\nIn other words.")
            assert (reworded.receipt, reworded.contract) == identities and reworded.explanation != first.explanation
            if first.contract:
                issues = [shelf.contracts.issue(first.contract, by=by) for by in ("gov", "qa", "gov")]
                assert {each.contract for each in issues} == {first.contract}
                assert len({each.issuance for each in issues} - {None}) == 3
                shelf.mark(first.selected[0], "revoked")
                changed = shelf.resolve(needs, **keys)
                assert changed.receipt != first.receipt and changed.contract != first.contract
            states[first.state] += 1
            frozen.append((needs, keys, first))
    for needs, keys, first in frozen:
        again = shelf.resolve(needs, snapshot=first.snapshot, **keys)
        assert (again.receipt, again.contract) == (first.receipt, first.contract)
    assert shelf.ledger.replay().ok
    assert states["Closed"] >= 5 and len(states) >= 3, states


@pytest.fixture
def spent(monkeypatch):
    """The solver's calls and conflicts, counted outside the code that keeps the budget."""
    counts = Counter()

    class Counted(formula.Solver):
        def solve_limited(self, *arguments):
            answer = super().solve_limited(*arguments)
            counts["calls"] += 1
            counts["conflicts"] = self.accum_stats()["conflicts"]
            return answer

    monkeypatch.setattr(formula, "Solver", Counted)
    return counts


def test_hyp_006_a_bound_gives_search_incomplete_or_changes_nothing(shelf):
    dice, seen = random.Random(6), Counter()
    worlds = [generated(dice, f"w{n}") for n in range(12)]
    worlds += [(chain(5, 2, "ring", ring=True), {"skill:ring0": "*"}), (pigeons(3), {"skill:pigeon": "*"})]
    shelf.publish(*(artifacts for artifacts, _ in worlds))
    for _, needs in worlds:
        whole = shelf.resolve(needs)
        assert whole.state != "Search-Incomplete"
        for bound, most in [("depth", 5), ("nodes", 12), ("providers", 1), ("steps", 12)] * 2:
            limit = dice.randint(1, most)
            found = shelf.resolve(needs, bounds={bound: limit})
            if bound == "nodes":
                assert len(found.core["candidates"]) <= limit
                assert bool(found.core["exhausted"]) == (len(whole.core["candidates"]) > limit)
            if found.core["exhausted"]:
                assert (found.state, found.core["exhausted"]) == ("Search-Incomplete", bound)
            else:
                assert (found.state, found.selected, found.rejected) == (whole.state, whole.selected, whole.rejected)
            seen[found.core["exhausted"]] += 1
    assert len(seen) == 5, seen


def test_hyp_006_cyclic_and_explosive_catalogues_end_within_their_steps(shelf, spent):
    shelf.publish(pigeons(11), chain(20, 3, "ring", ring=True))
    for steps in (1, 30, 2000):
        spent.clear()
        assert shelf.resolve({"skill:pigeon": "*"}, bounds={"steps": steps}).core["exhausted"] == "steps"
        assert steps <= spent.total() <= steps + 20  # The solver looks at its budget between runs of conflicts.
    spent.clear()
    ring = shelf.resolve({"skill:ring0": "*"})
    assert ring.state == "Conflict"
    assert {rule.get("options") for rule in ring.core["conflict"]} == {3, None}  # Lists would grow as the square.
    assert spent.total() < 1000
