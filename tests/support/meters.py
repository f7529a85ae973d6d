"""A purpose that is read from a file, with whatever its type of event says of times and entities."""

import json
from datetime import UTC, datetime

from support import ACT, BASE, records

NOW = datetime(2026, 12, 1, tzinfo=UTC)


def meter_file(folder, *, time="at", version="1", entities=None, **event):
    reading = {"time": time, "fields": {"value": "number"}, **event}
    tree = BASE | {"version": version, "events": {"reading": reading}, "actions": {"go": ACT}}
    path = folder / "meter.yaml"
    path.write_text(json.dumps(tree | {"entities": entities or {}}))
    return path


def evidence_times(ledger):
    """The time of each value that became evidence."""
    return {evidence["field:value"]: evidence.time for evidence in records(ledger, "Evidence")}
