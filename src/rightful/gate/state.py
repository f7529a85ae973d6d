"""The names of the gate's subjects."""

GATE = "gate"
