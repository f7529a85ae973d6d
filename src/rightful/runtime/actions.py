"""The job that hands emitted actions to their handlers. Each tool has threads of its own, so none holds up another."""

import contextvars
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from rightful.core.iris import Iri
from rightful.gate import state
from rightful.gate.clauses.idempotency import action_key
from rightful.gate.dispatch.threads import HandlerFailed
from rightful.gate.dispatcher import CarriedAction, HandledTool
from rightful.gate.outcome_events import return_outcomes
from rightful.gate.results import NotSent
from rightful.gate.service import Gate, dispatcher_of
from rightful.gate.verdicts import Verdict
from rightful.journal.entries import Cut
from rightful.runtime.lost_alarms import renew_lost_alarms
from rightful.runtime.repeating import LOG, POLL_SECONDS, ErrorLog

CALLS_AT_ONCE = 4
"""How many calls of one tool may run at a time. They are about different entities."""
UNCONFIRMED_ADVICE = "It may have taken effect, so it is not repeated. See `rightful gate unconfirmed`."
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0


class _Lane:
    """The threads of one tool. They all pause while its handler cannot be reached."""

    def __init__(self, gate: Gate, name: str, *, stopping: threading.Event) -> None:
        self._gate = gate
        self._stopping = stopping
        self._threads = ThreadPoolExecutor(CALLS_AT_ONCE, name)
        self._working: list[Future[None]] = []
        self._pause = _FIRST_PAUSE_SECONDS
        self._paused_until = 0.0
        self._errors = ErrorLog()

    def start_work(self, tool: HandledTool) -> None:
        """Set idle threads to work on the cases that are ready."""
        self._working = [work for work in self._working if not work.done()]
        if self._is_paused():
            return
        for _ in range(min(tool.backlog.count_ready(), CALLS_AT_ONCE - len(self._working))):
            self._working.append(self._threads.submit(contextvars.copy_context().run, self._work, tool))

    def close(self) -> None:
        """Wait for the calls that have begun."""
        self._threads.shutdown()

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _work(self, tool: HandledTool) -> None:
        while not self._stopping.is_set() and not self._is_paused() and self._is_current(tool):
            case = tool.backlog.take()
            if case is None:
                return
            try:
                self._carry(tool, case)
            except BaseException as error:  # A handler may call `sys.exit`.
                self._errors.report(f"An action could not be put to {tool.name}, and will be tried again.", error)
                tool.backlog.wait(case, subject=None)
            finally:
                tool.backlog.release(case)

    def _is_current(self, tool: HandledTool) -> bool:
        """Say whether a tool is still as it was. A reload replaces it."""
        return any(tool is current for current in dispatcher_of(self._gate).tools())

    def _carry(self, tool: HandledTool, case: str) -> None:
        earlier = tool.backlog.verdict_on(case)
        carried = dispatcher_of(self._gate).carry(tool, case)
        if carried is None or carried.verdict is earlier:
            return
        what = f"{tool.name} for {carried.entity}"
        if not carried.verdict.attempt:
            _log_stopped(what, carried.verdict)
        elif isinstance(carried.error, NotSent):
            self._pause_longer()
            LOG.warning("%s was not sent, and will be tried again. %s", what, carried.error)
        else:
            self._note_ending(what, carried)

    def _pause_longer(self) -> None:
        if not self._is_paused():
            self._paused_until = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    def _note_ending(self, what: str, carried: CarriedAction) -> None:
        """Log what came of an attempt that reached its handler."""
        attempt: Iri = Iri(carried.verdict.attempt or "")
        view = self._gate.session.view()
        error = carried.error
        if error is not None:
            traceback = None if isinstance(error, HandlerFailed | TimeoutError) else error
            LOG.error("%s failed, as %s. %s %s", what, attempt.short, error, UNCONFIRMED_ADVICE, exc_info=traceback)
        elif state.is_unconfirmed(view, view.subject_of(attempt), attempt):
            LOG.error("%s ran, as %s, but its result was not accepted. %s", what, attempt.short, UNCONFIRMED_ADVICE)
        elif state.user_of_key(view, action_key(Iri(carried.action))) is None:
            self._pause_longer()
            LOG.warning("%s ran, as %s, but was not done. It will be tried again.", what, attempt.short)
        else:
            self._pause = _FIRST_PAUSE_SECONDS
            LOG.info("%s was carried out, as %s.", what, attempt.short)


def _log_stopped(what: str, verdict: Verdict) -> None:
    if verdict.request:
        LOG.warning("%s waits for a person: rightful approvals approve %s", what, Iri(verdict.request).short)
    elif not _lost_to_another_process(verdict):
        LOG.warning("%s was denied, as %s. %s", what, Iri(verdict.id).short, " ".join(verdict.reasons))


def _lost_to_another_process(verdict: Verdict) -> bool:
    """Say whether a call was denied because it has just been attempted elsewhere."""
    (harness,) = (clause for clause in verdict.clauses if clause.name == "harness")
    return harness.state == "fail" and any(Iri(record).kind == "Attempt" for record in harness.records)


class ActionJob:
    """Carries out one gate's actions.

    Args:
        gate: The gate, with its handlers.
        stopping: Once this is set, no call begins.
    """

    def __init__(self, gate: Gate, *, stopping: threading.Event) -> None:
        self._gate = gate
        self._stopping = stopping
        self._lanes: dict[str, _Lane] = {}
        self._tools: list[HandledTool] = []
        self._cut: Cut | None = None
        self._errors = ErrorLog()

    def step(self) -> float:
        """Set threads to work on what the journal has gained, and return the seconds after which to look again."""
        tools = dispatcher_of(self._gate).tools()
        if not tools:
            return POLL_SECONDS
        session = self._gate.session
        cut = session.journal().cut()
        has_changed = cut != self._cut or tools is not self._tools
        for tool in tools:
            if has_changed:
                tool.backlog.catch_up(session)
            tool.backlog.remind()
            if tool.name not in self._lanes:
                self._lanes[tool.name] = _Lane(self._gate, tool.name, stopping=self._stopping)
            self._lanes[tool.name].start_work(tool)
        self._cut = cut
        self._tools = tools
        if has_changed:
            self._return_outcomes()
        for tool in tools:
            renew_lost_alarms(session, tool)
        return POLL_SECONDS

    def _return_outcomes(self) -> None:
        try:
            return_outcomes(self._gate.session)
        except Exception as error:
            self._errors.report("Outcomes could not return as events, and go on waiting.", error)

    def close(self) -> None:
        """Wait for the handlers that are running, and write their outcomes as events."""
        for lane in self._lanes.values():
            lane.close()
        if self._lanes:
            self._return_outcomes()
