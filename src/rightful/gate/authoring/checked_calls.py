"""What `gate check` says of one recorded call."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from rightful.gate.records import JudgementOutcome

Fate: TypeAlias = Literal["allow", "confirm", "ask", "deny", "withheld"]
"""An outcome, with two cases set apart: a call that lacks only the user's yes, and one whose result fails `show`."""


@dataclass(frozen=True)
class CheckedCall:
    """What the gate would have decided on one recorded call.

    Attributes:
        transcript: The file.
        conversation: Which of the file's conversations it is in, from 1.
        line: The line on which that conversation starts, in a file that has one on each line.
        run: The conversation's name, such as `task 7, trial 0`.
        number: Which of the conversation's calls it is, from 1.
        tool: The tool's name.
        arguments: Its arguments, with credentials redacted.
        outcome: `allow`, `deny` or `ask`.
        because: The rules, limits, kinds of evidence and keys that stood in its way, as a test's `because` names them.
        reasons: What they say.
        lacks_only_confirmation: Whether the user's yes would have let it run.
        withheld: Whether its result would have been kept from the agent.
        should_run: For the last call of a labelled conversation, whether the label says that it should be let through.
    """

    transcript: str
    conversation: int
    line: int | None
    run: str
    number: int
    tool: str
    arguments: Any
    outcome: JudgementOutcome
    because: list[str]
    reasons: list[str]
    lacks_only_confirmation: bool = False
    withheld: bool = False
    should_run: bool | None = None

    @property
    def is_stopped(self) -> bool:
        """Whether it would have been denied, or would have waited for an approver."""
        return self.outcome != "allow" and not self.lacks_only_confirmation

    @property
    def fate(self) -> Fate:
        """Its outcome, or else `withheld` or `confirm` if it is not stopped and one of those is so."""
        if self.is_stopped:
            return self.outcome
        if self.withheld:
            return "withheld"
        if self.lacks_only_confirmation:
            return "confirm"
        return "allow"

    @property
    def place(self) -> str:
        """Where it is in its file, such as `line 12, call 3`."""
        conversation = f"line {self.line}" if self.line else self.run
        return f"{conversation}, call {self.number}"
