"""Grading a tool that no operator has declared."""

from rightful.harness.tools import Capability, Definition, unknown


def graded(definition: Definition) -> Capability:
    return unknown(f"nothing is known of {definition.name}")
