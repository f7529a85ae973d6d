"""Select against a brute force that lists every valid cut, then applies the ranking of docs/contracts/resolver.md."""

import random
from collections import Counter
from itertools import combinations

import pytest
from semver import Version

from rightful.contracts.resolver.formula import Exhausted, Limit, Need
from rightful.contracts.resolver.selection import Option, Selected, Tie, Unsatisfiable, select

VERSIONS = ["1.0.0", "1.1.0", "2.0.0-rc", "2.0.0"]


def generated(seed):
    dice, options = random.Random(seed), {}
    lines = list("abcde")[: dice.randint(3, 5)]
    for line in lines:
        for number in dice.sample(VERSIONS, dice.choice([1, 2, 2, 3] if len(options) < 7 else [1])):
            options[f"{line}@{number}"] = Option(
                line, Version.parse(number), dice.random() < 0.15, dice.random() < 0.15
            )

    def need(owner):
        target = dice.choice([*lines, "virtual"])
        providers = {target, *dice.sample(lines, 2 if target == "virtual" else dice.choice([0, 0, 1]))}
        fitting = sorted(name for name, each in options.items() if each.line in providers and dice.random() < 0.8)
        return Need(owner, "requires", target, "*", tuple(fitting), bool(owner) and dice.random() < 0.25)

    owners = [""] * dice.randint(1, 3) + [name for name in options for _ in range(dice.choice([0, 0, 1, 1, 2]))]
    exclusions = [tuple(dice.sample(sorted(options), 2)) for _ in range(dice.choice([0, 1, 2, 4]))]
    return options, sorted(set(map(need, owners))), exclusions, dice.sample(lines, dice.choice([0, 0, 1, 3]))


def cyclic(cut, needs):
    arcs = {(n.owner, to) for n in needs if n.owner in cut and not n.iterative for to in n.options if to in cut}
    while arcs != (fewer := {arc for arc in arcs if any(start == arc[1] for start, _ in arcs)}):
        arcs = fewer
    return bool(arcs)


def valid_cuts(options, rules):
    needs = [rule for rule in rules if isinstance(rule, Need)]

    def obeys(cut, rule):
        if isinstance(rule, Need):
            return (rule.owner and rule.owner not in cut) or cut & {*rule.options}
        if rule.kind == "one-version":
            return sum(options[name].line == rule.names[0] for name in cut) <= 1
        return not (cut >= {*rule.names} if rule.kind == "exclusion" else cyclic(cut, needs))

    subsets = ({*cut} for size in range(len(options) + 1) for cut in combinations(options, size))
    return (cut for cut in subsets if all(obeys(cut, rule) for rule in rules))


def brute_force(options, needs, cuts, prefer):
    """The cut; or the sets of options that tie; or each need's best option, if they cannot all be had."""

    def place(name):
        return [*prefer, options[name].line].index(options[name].line)

    def beats(one, other, need):
        a, b = options[one], options[other]
        settled = [(not each.deprecated, each.version.prerelease is None) for each in (a, b)]
        if a.line == b.line:
            return (settled[0], a.version) > (settled[1], b.version)
        ranks = [(-place(name), options[name].precedence, options[name].line == need.target) for name in (one, other)]
        return (ranks[0], settled[0]) > (ranks[1], settled[1])

    def best(need):
        fit = {name for name in need.options if any(name in cut for cut in cuts)}
        heads = {a for a in fit if not any(beats(b, a, need) for b in fit if options[a].line == options[b].line)}
        return {a for a in heads if not any(beats(b, a, need) for b in heads)}

    chosen, owners = set(), {""}
    while owners:
        before = set(chosen)
        while unmet := [need for need in needs if need.owner in owners and not chosen & {*need.options}]:
            first = min(place(name) for need in unmet for name in need.options)
            bests = [best(need) for need in unmet if first in map(place, need.options)]
            sure = {name for each in bests if len(each) == 1 for name in each}
            if not sure:
                return "tie", bests
            if not any(cut >= sure for cut in cuts):
                return "rivals", (sure, cuts)
            chosen |= sure
            cuts = [cut for cut in cuts if cut >= sure]
        owners = chosen - before
    assert chosen in cuts
    return "cut", chosen


def test_select_agrees_with_brute_force_and_its_cores_are_minimal(full_size):
    seen = Counter()
    for seed in range(2000 if full_size else 1000):
        options, needs, exclusions, prefer = generated(seed)
        limits = [Limit("one-version", (line,)) for line in sorted({each.line for each in options.values()})]
        rules = [*limits, *(Limit("exclusion", tuple(sorted(pair))) for pair in exclusions), *needs, Limit("no-cycle")]
        found, cuts = select(options, needs, exclusions, prefer), list(valid_cuts(options, rules))
        backwards = dict(reversed(options.items())), needs[::-1], [pair[::-1] for pair in exclusions[::-1]]
        assert select(*backwards, prefer) == found, seed
        if not cuts:
            assert isinstance(found, Unsatisfiable) and set(found.core) <= set(rules), seed
            assert next(valid_cuts(options, found.core), None) is None, seed
            for rule in found.core:
                assert next(valid_cuts(options, set(found.core) - {rule}), None) is not None, seed
            seen.update({rule.kind for rule in found.core if isinstance(rule, Limit)} or ["dead end"])
            continue
        kind, expected = brute_force(options, needs, cuts, prefer)
        seen[kind] += 1
        if kind == "cut":
            assert found == Selected(frozenset(expected)), seed
            seen["iteration"] += cyclic(expected, [need._replace(iterative=False) for need in needs])
            seen["prefer"] += select(options, needs, exclusions) != found
            seen["excluded"] += select(options, needs, (), prefer) != found
            for key in ("precedence", "deprecated"):
                plain = {name: each._replace(**{key: False}) for name, each in options.items()}
                seen[key] += select(plain, needs, exclusions, prefer) != found
        elif kind == "tie":
            assert isinstance(found, Tie) and set(found.references) in expected, seed
        else:
            rivals, (sure, cuts) = set(found.references), expected
            assert rivals <= sure and not any(cut >= rivals for cut in cuts), seed
            assert all(any(cut >= rivals - {name} for cut in cuts) for name in rivals), seed
    assert len(seen) == 12 and min(seen.values()) >= 5, seen


def test_too_few_steps_give_no_answer_rather_than_another():
    stopped = 0
    for seed in range(100):
        for steps in range(100):
            try:
                assert select(*generated(seed), steps) == select(*generated(seed))
                break
            except Exhausted:
                stopped += 1
    assert stopped > 200


@pytest.mark.parametrize(("also", "cut"), [("p@1", {"p@1"}), ("r@1", {"q@1", "r@1"})])
def test_a_tie_that_another_need_of_its_level_settles_is_no_tie(also, cut):
    options = {f"{line}@1": Option(line, Version(1)) for line in "pqr"}
    needs = [Need("", "needs", "virtual", "*", ("p@1", "q@1")), Need("", "needs", also[0], "*", (also,))]
    assert select(options, needs[:1]) == Tie(("p@1", "q@1"))
    assert select(options, needs) == (Selected(frozenset(cut)) if also == "p@1" else Tie(("p@1", "q@1")))
    assert select(options, needs, [("p@1", "r@1")]) == Selected(frozenset(cut))


def test_a_wide_level_takes_few_steps_though_some_needs_must_fall_back():
    options = {f"{n}@{v}": Option(str(n), Version(v)) for n in range(500) for v in (1, 2)}
    needs = [Need("", "needs", str(n), "*", (f"{n}@1", f"{n}@2")) for n in range(500)]
    needs += [Need("", "needs", str(n), "1", (f"{n}@1",)) for n in range(1, 500, 2)]
    needs += [Need("0@2", "requires", "absent", "*", ())]
    expected = {f"{n}@{2 if n and n % 2 == 0 else 1}" for n in range(500)}
    assert select(options, needs, steps=50) == Selected(frozenset(expected))
