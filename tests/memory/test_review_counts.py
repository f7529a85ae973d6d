"""The counts that forks share are those that each branch gives when it is read alone."""

import random

import pytest

from rightful.memory.service import reviews
from rightful.memory.service.reviews import count_to_review


def grow(ledger, seed):
    """Claim, revise, retire, retract and fork at random, and return the branches."""
    chance = random.Random(seed)
    branches = [ledger.memory("agent")]
    branches[0].init("To count")
    ids = {branches[0].name: []}
    for step in range(60):
        branch = chance.choice(branches)
        known = ids[branch.name]
        move = chance.random()
        if move < 0.15 or not known:
            branch.observe(f"Sight {step}", id=f"o{step}")
            known.append(f"o{step}")
        elif move < 0.7:
            topic = f"topic-{chance.randrange(8)}"
            held = branch.belief(topic, "all")
            status = chance.choice(["supported", "refuted"])
            fields = {"id": f"c{step}", "status": status, "grounds": [chance.choice(known)]}
            if held:
                fields["revises"] = held.id
            result = branch.claim(topic, "all", "So", **fields)
            known += result.ids
        elif move < 0.78:
            branch.retire(chance.choice(known), "Doubtful")
        elif move < 0.8:
            ledger.retract(branch.record(known[0]).iri, "Wrong")
        else:
            branches.append(branch.fork(f"fork-{step}"))
            ids[branches[-1].name] = list(known)
    return branches


@pytest.mark.parametrize("seed", range(3))
def test_the_counts_are_those_of_each_branchs_beliefs(ledger, seed):
    branches = grow(ledger, seed)
    expected = {branch.name: sum(bool(belief.doubts) for belief in branch.beliefs()) for branch in branches}
    assert len(set(expected.values())) > 1
    assert count_to_review(ledger.session, expected) == expected


def test_forks_that_differ_in_nothing_are_judged_once(ledger, monkeypatch):
    main = ledger.memory("agent")
    main.init("To count")
    main.observe("Seen", id="seen")
    main.claim("topic", "all", "So", grounds=["seen"])
    forks = [main.fork(f"fork-{number}") for number in range(5)]
    forks[0].retire("seen", "Doubtful")
    judged = []
    standing = reviews.standing
    monkeypatch.setattr(reviews, "standing", lambda branch, belief: judged.append(belief) or standing(branch, belief))
    counts = count_to_review(ledger.session, [fork.name for fork in forks])
    assert (list(counts.values()), len(judged)) == ([1, 0, 0, 0, 0], 2)
