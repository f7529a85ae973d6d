"""Generated worlds: purposes, the arrows between them, and a history. A world is plain JSON."""

import json
from contextlib import closing
from datetime import timedelta
from itertools import permutations

from hypothesis import strategies as st
from support import minute, parse, records

from rightful import Ledger

KEYS = ("a@1", "b@1", "c@1", "a@2")
ENTITIES = ("e", "f")
CONDITIONS = {"?x > 0": lambda x: x > 0, "?x > 3": lambda x: x > 3, "ABS(?x) > 1": lambda x: abs(x) > 1}
FAULTS = {
    "value": {"value": "many"},
    "time": {"at": "soon"},
    "future": {"at": "2099-01-01T00:00:00Z"},
    "entity": {"who": "nobody"},
}
STEPS = ["rows"] * 4 + ["answer"] * 4 + ["retract"] * 3 + ["repeat", "wait", "remove"]


def one(*choices):
    return st.sampled_from(choices)


def table(required, **optional):
    return st.fixed_dictionaries(
        {key: value if isinstance(value, st.SearchStrategy) else st.just(value) for key, value in required.items()},
        optional={key.replace("_", "-"): value for key, value in optional.items()},
    )


def claims(rules):
    return table(
        {"of": "sample", **rules, "last": one(2, 3, 5)}, min_support=one(1, 2), qualifies=one("?value = 3", "?age > 0")
    )


FEATURES = table(
    {"of": "sample", "value": one("AVG(?value)", "MAX(?value)", "SUM(?value) / 4"), "over": one("10m", "2h")}
)
AGGREGATES = table(
    {"window": one("2h", "20m")},
    half_life=one("5m", "1h"),
    min_signals=one(1, 2),
    min_confidence=one(0.3, 0.7),
    compose=one("weighted-mean", "sum", "decayed-sum", "percentile", "dominant-side"),
    confidence=one("weakest-link", "noisy-or", "product"),
    on_conflict=one("mark", "hold"),
    conflict_beyond=one(3, 8),
)
POLICIES = table(
    {"restricted-confidence": one(0, 0.5)},
    full_confidence=one(0.6, 0.95),
    advisory=one(False, False, True),
    escalate=st.just({"risk": "high", "to": "chief"}),
    max_blast_radius=one(2, 1),
    requests_expire=one("3h", "15m"),
)
GO = table(
    {"when": one(*CONDITIONS), "reversibility": one("reversible", "reversible", "partial")}
    | {"arguments": {"value": "IF(?x > 3, 2, 1)"}},
    cooldown=one("3m", "30m"),
    confidence=one(0.4, 0.7),
    blast_radius=one("?value"),
)
STOP = table(
    {"when": one(*CONDITIONS)},
    approval=one("operator", "chief", "none"),
    risk=one("low", "high"),
    arguments=one({"batch": "IF(?signals / 2 = FLOOR(?signals / 2), 'even', 'odd')"}),
)


@st.composite
def purposes(draw, key):
    name, version = key.split("@")
    value = {"fields": {"value": "number"}}
    events = draw(
        table(
            {"reading": table({"time": "at", "entity": "who", "source": "source", **value}, key=one("order"))},
            pair=one({"sequence": ["reading", "reading"], "within": "5m", **value}),
            heard=table({"observes": table({"purpose": one("a", "b"), "action": "go"}), **value}),
        )
    )
    sample = table(
        {"of": list(events), "admit": "?value > -5", "trust": one(1, 0.9, 0.6, "IF(?source = 's', 0.9, 0.7)")},
        fresh_for=one("1h", "8m"),
    )
    held = draw(
        table(
            {},
            hot=claims({"supports": "?value > 3", "contradicts": "?value < 1"}),
            cold=claims({"supports": "?value < 5"}),
        )
    )
    if len(held) == 2:
        held["cold"]["opposes"] = ["hot"]
    features = draw(table({}, level=FEATURES, step=one("?value - COALESCE(?previous_value, 0)")))
    rules = ["?value", "12 / ?value", *(f"?value + IF(?{each}, 2, 0)" for each in held)]
    rules += [*(f"(?value + ?{each}) / 2" for each in features), "?value + IF(?opposed, 1, 0)"]
    axis = table({"value": one(*reversed(rules)), "range": one([-99, 99], [-6, 6]), "clamp": st.booleans()})
    space = table(
        {"axes": table({"x": axis}, y=axis)},
        when=one("?value != 1"),
        importance=one(2, "ABS(?value)"),
        calibration=one(0.9),
    )
    return {
        "purpose": name,
        "version": version,
        "entities": {entity: {} for entity in ENTITIES},
        "events": events,
        "evidence": {"sample": draw(sample)},
        "claims": held,
        "features": features,
        "meaning": draw(space),
        "aggregate": draw(AGGREGATES),
        "actions": {"go": draw(GO), "stop": draw(STOP)},
        "policy": draw(POLICIES),
    }


def composite(arrows, first, second):
    """The arrow that agrees with two others in turn. Every number here is exact in binary."""
    before, after = arrows[first], arrows[second]
    axes, defaults = {}, dict(after["defaults"])
    for name, outer in after["axes"].items():
        if inner := before["axes"].get(outer["from"]):
            offset = outer["scale"] * inner["offset"] + outer["offset"]
            axes[name] = {"from": inner["from"], "scale": outer["scale"] * inner["scale"], "offset": offset}
        else:
            defaults[name] = outer["scale"] * before["defaults"][outer["from"]] + outer["offset"]
    return {"from": before["from"], "to": after["to"], "via": [first, second], "axes": axes, "defaults": defaults}


@st.composite
def arrow_graphs(draw, declared):
    arrows, pairs = {}, list(permutations(declared, 2))
    for source, target in draw(st.lists(one(*pairs), min_size=2, max_size=5, unique=True)):
        line = table(
            {"from": one(*declared[source]["meaning"]["axes"]), "scale": one(1, 2, 0.5, -1), "offset": one(0, 1)}
        )
        mapped = {name: draw(line) for name in declared[target]["meaning"]["axes"]}
        defaults = {"y": 1} if "y" in mapped and draw(st.booleans()) else {}
        axes = {name: each for name, each in mapped.items() if name not in defaults}
        arrows[f"r{len(arrows)}"] = {
            "from": source,
            "to": target,
            "reason": "Agreed",
            "axes": axes,
            "defaults": defaults,
        }
    for first, second in list(permutations(arrows, 2)):
        if arrows[first]["to"] == arrows[second]["from"] and arrows[first]["from"] != arrows[second]["to"]:
            arrows |= {f"{first}-{second}": composite(arrows, first, second)} if draw(st.booleans()) else {}
    return arrows


ROWS = st.lists(
    st.tuples(
        one(1, 2, 0, 7),  # minutes since the row before
        one(0, 0, 0, 0, 3, 25),  # minutes that it is late
        one(4, 8, 2, 5, 7, 3, 1, 0, -2, -7),
        one("e", "e", "e", "f"),
        one("s", "t"),
        st.integers(0, 9),
        one(*[None] * 20, "twice", *FAULTS),
    ),
    min_size=2,
    max_size=5,
)


@st.composite
def histories(draw, keys):
    steps, clock = [], 0
    for kind in ["rows", *draw(st.lists(one(*STEPS), min_size=9, max_size=12)), "rows"]:
        fed = [step for step in steps if step["do"] == "rows"]
        if kind == "repeat":
            steps.append(draw(one(*fed)))
        elif kind == "rows":
            rows = []
            for gap, delay, value, who, source, order, fault in draw(ROWS):
                clock += gap
                row = {"at": minute(clock - delay).isoformat(), "value": value, "who": who, "source": source}
                row |= {"order": order} | ({"fault": fault, **FAULTS[fault]} if fault in FAULTS else {})
                rows += [row, row] if fault == "twice" else [row]
            steps.append({"do": kind, "purpose": draw(one(keys[0], *keys)), "rows": rows})
        else:
            particulars = {
                "retract": {"kind": one("Claim", "RawData", "Evidence", "Signal")},
                "answer": {"approve": one(True, False, True)},
                "wait": {"minutes": one(2, 30)},
            }
            steps.append(draw(table({"do": kind, "which": st.integers(0, 9), **particulars.get(kind, {})})))
    return steps


@st.composite
def worlds(draw):
    keys = KEYS[: draw(one(3, 4))]
    declared = {key: draw(purposes(key)) for key in keys}
    return {
        "purposes": declared,
        "arrows": draw(arrow_graphs(declared)),
        "history": draw(histories(keys)),
        "batch": draw(one(500, 2, 3)),
        "reopen": draw(st.booleans()),
    }


class WallClock:
    """The time of receipt stands still, unless a history waits."""

    def __init__(self):
        self.reading = minute(10_000)

    def __call__(self):
        return self.reading


def load(purpose):
    return parse(json.dumps(purpose))


def play(world, folder):
    """Make the world's history in a new store, and give its export."""
    declared = {key: load(each) for key, each in world["purposes"].items()}
    standing = dict(world["arrows"])
    (folder / "arrows.yaml").write_text(json.dumps({"arrows": standing}))
    clock = WallClock()
    with closing(Ledger(folder, clock=clock)) as ledger:
        for each in declared.values():
            ledger.declare(each)
        ledger.arrows.declare(folder / "arrows.yaml")
        ledger.approvals.enrol("night", ["operator", "chief"])
        for step in world["history"]:
            if world["reopen"]:
                ledger.close()
            match step["do"]:
                case "rows":
                    ledger.run(declared[step["purpose"]], step["rows"], batch=world["batch"])
                case "wait":
                    clock.reading += timedelta(minutes=step["minutes"])
                case "retract" if found := records(ledger, step["kind"]):
                    ledger.retract(found[~step["which"] % len(found)].iri, "Wrong", by="night")
                case "answer" if waiting := ledger.approvals.list():
                    answer = ledger.approvals.approve if step["approve"] else ledger.approvals.deny
                    answer(waiting[step["which"] % len(waiting)].id, by="night")
                case "remove" if standing:
                    parts = {part for each in standing.values() for part in each.get("via", ())}
                    free = [name for name in standing if name not in parts]
                    ledger.arrows.remove(name := free[step["which"] % len(free)], "No longer", by="night")
                    del standing[name]
        ledger.export(folder / "export.nt")
    return folder / "export.nt"
