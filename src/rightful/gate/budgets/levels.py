"""The level and the world coupling of one call. What is not known counts as the worst.

This imports much of the harness, so it is imported only under a policy that has levels or budgets.
"""

from functools import lru_cache
from typing import NamedTuple

from rightful.connectors.shell import read_argument
from rightful.connectors.tool_definitions import Definition
from rightful.connectors.transcripts.items import Call as LoggedCall
from rightful.core.redaction import HIDDEN
from rightful.gate.budgets.tallies import totals_of
from rightful.gate.calls import Call
from rightful.gate.clauses.check import Inquiry, ToolKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.delegation.lineage import root_of
from rightful.harness.builtins import builtin
from rightful.harness.commands import only_reads
from rightful.harness.grades import COUPLINGS, Coupling
from rightful.harness.inference.grading import graded
from rightful.harness.sandboxes import bounds_of
from rightful.harness.tools import (
    AMPLIFICATION_LEVEL,
    ESCAPE_LEVEL,
    LOOKUP_LEVEL,
    READING_LEVEL,
    TOP_LEVEL,
    Tool,
    unknown,
)
from rightful.ledger.command import canonical
from rightful.sandbox.terms import SandboxTerms


class CallGrade(NamedTuple):
    """How much one call can do."""

    level: int
    coupling: Coupling
    reason: str | None = None
    """Why the level is not the one that the policy gives, as a clause such as "it runs code"."""


UNKNOWN = CallGrade(level=TOP_LEVEL, coupling="open", reason="the policy gives it no level")


def grade_of_call(inquiry: Inquiry) -> CallGrade:
    """Grade a call: as its tool, unless something shows that this one can do less."""
    grade = grade_of_tool(inquiry.call.tool, inquiry.tool)
    if grade.level > READING_LEVEL and _is_plain_reading(inquiry.call, inquiry.tool) and _has_only_read(inquiry):
        coupling = min(grade.coupling, "scoped", key=COUPLINGS.index)
        grade = CallGrade(level=READING_LEVEL, coupling=coupling, reason="its command only reads")
    sandbox = inquiry.policy.sandbox_of(inquiry.call.tool)
    # An agent that runs in a sandbox may still call tools that run outside it, so the tool must name it too.
    if sandbox and (inquiry.call.sandbox, inquiry.call.sandbox_terms) == (sandbox.name, sandbox.in_full()):
        grade = _confined(grade, sandbox)
    return grade


def _confined(grade: CallGrade, sandbox: SandboxTerms) -> CallGrade:
    """Lower a grade to the most that any tool can do in a sandbox."""
    worst = Tool(name="", capability=unknown("it may be any tool"), sandbox=bounds_of(sandbox))
    coupling = min(grade.coupling, worst.coupling, key=COUPLINGS.index)
    if worst.sandboxed.level >= grade.level:
        return grade._replace(coupling=coupling)
    return CallGrade(level=worst.sandboxed.level, coupling=coupling, reason=f"it runs in the sandbox {sandbox.name}")


def grade_of_tool(name: str, tool: ToolKeys) -> CallGrade:
    """Grade all that a tool can do."""
    if tool.level is None:
        return UNKNOWN
    if tool.level < AMPLIFICATION_LEVEL and runs_code(name, tool):
        coupling = max(tool.coupling or "sealed", _usual_coupling(AMPLIFICATION_LEVEL), key=COUPLINGS.index)
        return CallGrade(level=AMPLIFICATION_LEVEL, coupling=coupling, reason="it runs code")
    return CallGrade(level=tool.level, coupling=tool.coupling or _usual_coupling(tool.level))


def runs_code(name: str, tool: ToolKeys) -> bool:
    """Say whether a tool runs the agent's text as a program, by its `commands` or by its name."""
    return tool.keys_of(PatternKeys).commands is not None or _name_says_runs_code(name)


@lru_cache(maxsize=1024)
def _name_says_runs_code(name: str) -> bool:
    capability = builtin(name) or graded(Definition(name))
    return capability.runs_code and capability.basis != "unknown"


def _usual_coupling(level: int) -> Coupling:
    """Give the coupling of a tool for which the policy states only a level."""
    if level == 0:
        return "sealed"
    if level == LOOKUP_LEVEL:
        return "pinhole"
    if level < AMPLIFICATION_LEVEL:
        return "scoped"
    if level < ESCAPE_LEVEL:
        return "broad"
    return "open"


def _is_plain_reading(call: Call, tool: ToolKeys) -> bool:
    """Say whether a call to a shell runs only programs that read, and leaves none of them running."""
    # A name alone does not show that a tool's argument goes to a shell. The key `commands` does.
    commands = tool.keys_of(PatternKeys).commands
    if commands is None:
        return False
    # What was redacted may have been anything.
    if HIDDEN in canonical(call.arguments):
        return False
    script = read_argument(call.arguments.get(commands.argument))
    if script is None or any(command.in_background for command in script.commands):
        return False
    return only_reads(LoggedCall(id="", tool=call.tool, arguments=dict(call.arguments), turn=0))


def _has_only_read(inquiry: Inquiry) -> bool:
    """Say whether it is known that no earlier call has made `ls` mean something else, by an alias or a file."""
    if not inquiry.call.in_conversation:
        return False
    # The root's tally takes in the calls of all its sub-agents, which may share the shell.
    return totals_of(inquiry.transaction, root_of(inquiry.transaction.subject.name)).level <= READING_LEVEL
