"""Reloading a policy for a process that serves, where a failure must be told and must not end the process."""

import sys

from rightful.core.display import printable
from rightful.gate.service import Gate


def reload_and_tell(gate: Gate) -> bool:
    """Take up the policy's file, and say on standard error what came of that. Return whether the policy changed."""
    try:
        has_changed = gate.reload()
    except Exception as error:
        _tell(f"The policy was not reloaded, so the old one stays in force. {error}")
        return False
    if has_changed:
        _tell(f"The policy was reloaded. Its version is now {gate.policy.version[:12]}.")
    else:
        _tell("The policy was reloaded, and has not changed.")
    return has_changed


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
