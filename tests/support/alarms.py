"""A purpose that pages for each warm reading, and policies that carry that out."""

import json
from datetime import UTC, datetime, timedelta

from support import ACT, READING, purpose

BY_FRIDGE = READING | {"entity": {"from": "fridge", "register": True}}
ALARMS = purpose(
    events={"reading": BY_FRIDGE},
    actions={
        "page": ACT | {"when": "?x > 0 && ?x < 100", "arguments": {"degrees": "?x"}},
        "evacuate": ACT | {"when": "?x >= 100"},
    },
)


def tool(action="page", **keys):
    return {"mode": "allow", "entity": "fridge", "emitted": {"purpose": "test@1", "action": action}} | keys


def write_policy(folder, **tools):
    (folder / "gate.yaml").write_text(json.dumps({"tools": tools}))
    return folder / "gate.yaml"


def row(fridge, value=5, ago=timedelta()):
    return {"at": (datetime.now(UTC) - ago).isoformat(), "fridge": fridge, "value": value}


def emit(ledger, *fridges, value=5):
    assert ledger.run(ALARMS, [row(fridge, value) for fridge in fridges]).actions.total() == len(fridges)
