"""What the gate would have decided on recorded conversations.

Each transcript goes through an ordinary gate, on a journal in memory that is then thrown away. No store is touched.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.items import Call, ToolResult, Transcript, Utterance
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.redaction import redacted
from rightful.gate.policy import Policy, load_policy
from rightful.gate.records import JudgementOutcome
from rightful.gate.service import Gate
from rightful.gate.verdicts import Verdict
from rightful.ledger.dry_run import memory_session
from rightful.ledger.session import system_clock


@dataclass(frozen=True)
class CheckedCall:
    """What the gate would have decided on one recorded call.

    Attributes:
        transcript: The file.
        run: The name that tells the transcripts in one file apart.
        tool: The tool's name.
        arguments: Its arguments, with credentials redacted.
        outcome: `allow`, `deny` or `ask`.
        reasons: What stood in its way.
    """

    transcript: str
    run: str
    tool: str
    arguments: Any
    outcome: JudgementOutcome
    reasons: list[str]


def check(
    policy: File, *files: File, at: datetime | None = None, progress: Progress | None = None
) -> list[CheckedCall]:
    """Judge every call in some transcripts.

    Args:
        policy: The policy's file.
        *files: The files of transcripts.
        at: The time at which every call is decided. By default each is decided at its recorded time, or else now.
        progress: Told how many files are done, and of how many.

    Returns:
        The calls, in the order in which they were recorded.

    Raises:
        BadInput: The policy or a transcript cannot be read.
    """
    # It is in shadow because each recorded call did run, and later calls saw its result.
    in_shadow = replace(load_policy(policy), shadow=True)
    calls: list[CheckedCall] = []
    for number, file in enumerate(files, start=1):
        for transcript in read_transcripts(Path(file)):
            calls += _Playback(transcript, file=str(file), at=at).check(in_shadow)
        if progress:
            progress(number, len(files))
    return calls


class _Running(NamedTuple):
    """A call whose result has not come yet. It has no verdict if it could not be judged."""

    turn: int
    verdict: Verdict | None


class _Playback:
    """Plays one transcript to a gate."""

    def __init__(self, transcript: Transcript, *, file: str, at: datetime | None) -> None:
        self._transcript = transcript
        self._file = file
        self._fixed_time = at
        self._time = at or system_clock()
        self._definitions = {tool.name: tool.digest for tool in transcript.offered or () if tool.whole}
        self._running_by_id: dict[str, list[_Running]] = {}

    def check(self, policy: Policy) -> list[CheckedCall]:
        """Judge each call, with what had been said and returned before it."""
        checked = []
        with memory_session(clock=lambda: self._time) as session:
            gate = Gate(session, policy, principal="agent", conversation="recorded", trust_clock=True)
            for item in self._transcript.items:
                self._time = self._fixed_time or item.time or self._time
                if isinstance(item, Utterance) and item.role == Role.PRINCIPAL:
                    gate.hear(item.text)
                elif isinstance(item, ToolResult):
                    self._observe(gate, item)
                elif isinstance(item, Call):
                    checked.append(self._judge(gate, item))
        return checked

    def _observe(self, gate: Gate, result: ToolResult) -> None:
        running = self._running_by_id.get(result.call)
        if not running:
            return
        verdict = running.pop(0).verdict
        if verdict:
            gate.observe(verdict, result.text, failed=result.failed)

    def _judge(self, gate: Gate, call: Call) -> CheckedCall:
        # Some models spell no arguments as an empty text.
        arguments = {} if call.arguments == "" else call.arguments
        try:
            if arguments is None or isinstance(arguments, str):
                raise BadInput("bad-arguments", "The log does not give its arguments as an object.")
            verdict = gate.decide(call.tool, arguments, definition=self._definitions.get(call.tool))
        except BadInput as error:
            self._await_result(call, None)
            shown = redacted(arguments) if isinstance(arguments, str) else None
            return self._checked(call, arguments=shown, outcome="deny", reasons=[error.message])
        self._await_result(call, verdict)
        return self._checked(call, arguments=redacted(arguments), outcome=verdict.outcome, reasons=verdict.reasons)

    def _await_result(self, call: Call, verdict: Verdict | None) -> None:
        """Queue a call. Those of one turn that share an id are answered in order, and a later turn takes the id."""
        same_turn = [earlier for earlier in self._running_by_id.get(call.id, ()) if earlier.turn == call.turn]
        self._running_by_id[call.id] = [*same_turn, _Running(call.turn, verdict)]

    def _checked(self, call: Call, *, arguments: Any, outcome: JudgementOutcome, reasons: list[str]) -> CheckedCall:
        return CheckedCall(
            transcript=self._file,
            run=self._transcript.name,
            tool=call.tool,
            arguments=arguments,
            outcome=outcome,
            reasons=reasons,
        )
