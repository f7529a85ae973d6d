"""What the gate would have decided on recorded conversations. It needs no store and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.items import Call, ToolResult, Transcript, Utterance
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.gate import calls, deciding
from rightful.gate.gating import Gating
from rightful.gate.policy import Policy, load_policy
from rightful.gate.verdicts import Verdict
from rightful.ledger.command import Command
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.session import Session
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View


@dataclass(frozen=True)
class CheckedCall:
    """`run` tells conversations in one file apart."""

    transcript: str
    run: str
    tool: str
    arguments: Any
    outcome: str
    reasons: list[str]


class _Rehearsal(Gating):
    """In shadow, because each recorded call did run, and later calls saw its result."""

    def __init__(self, policy: Policy, time: datetime) -> None:
        self._memory, self.time = View(), time
        super().__init__(Session(), replace(policy, shadow=True), "agent", "recorded")

    def _view(self) -> View:
        return self._memory

    def _submit(self, command: Command) -> Sequence[Record]:
        HANDLERS[command.kind](run := Transaction(self._memory, command))
        self._memory.advance(run.subject, run.id)
        for following in run.next:
            self._submit(following)
        return run.minted

    def _now(self) -> datetime:
        return self.time

    def _judge(self, call: calls.Call) -> Sequence[Record]:
        return self._submit(deciding.decision(self._version, call, self.time))


def _checked(policy: Policy, file: str, transcript: Transcript, at: datetime | None) -> Iterator[CheckedCall]:
    """Calls of one turn that share an id are answered in order. A later turn takes the id over."""
    gate, running = _Rehearsal(policy, at or datetime.now(UTC)), dict[str, list[tuple[int, Verdict | None]]]()
    digests = {each.name: each.digest for each in transcript.offered or () if each.whole}
    for item in transcript.items:
        gate.time = at or item.time or gate.time
        if isinstance(item, Utterance) and item.role == Role.PRINCIPAL:
            gate.hear(item.text)
        elif isinstance(item, ToolResult) and running.get(item.call):
            if answered := running[item.call].pop(0)[1]:
                gate.observe(answered, item.text, failed=item.failed)
        elif isinstance(item, Call):
            waiting = running[item.id] = [each for each in running.get(item.id, ()) if each[0] == item.turn]
            try:
                item = replace(item, arguments={}) if item.arguments == "" else item  # as some models spell none
                if item.arguments is None or isinstance(item.arguments, str):
                    raise BadInput("bad-arguments", "The log does not give its arguments as an object.")
                verdict = gate.decide(item.tool, item.arguments, definition=digests.get(item.tool))
                waiting.append((item.turn, verdict))
                yield CheckedCall(
                    file, transcript.name, item.tool, redacted(item.arguments), verdict.outcome, verdict.reasons
                )
            except BadInput as error:
                waiting.append((item.turn, None))
                text = redacted(item.arguments) if isinstance(item.arguments, str) else None
                yield CheckedCall(file, transcript.name, item.tool, text, "deny", [error.message])


def check(
    policy: File, *files: File, at: datetime | None = None, progress: Progress | None = None
) -> list[CheckedCall]:
    """Each call is decided at the time `at`, or else at its recorded time, or else now."""
    loaded, calls = load_policy(policy), list[CheckedCall]()
    for done, file in enumerate(files):
        for transcript in read_transcripts(Path(file)):
            calls += _checked(loaded, str(file), transcript, at)
        if progress:
            progress(done + 1, len(files))
    return calls
