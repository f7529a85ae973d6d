"""Starting a sandbox, watching it, and waiting until none of its processes is left."""

import json
import os
import select
import signal
import stat
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

from rightful.core.errors import StorageFailure
from rightful.sandbox.bubblewrap import options_for, require_bubblewrap, system_program
from rightful.sandbox.launch import Launch
from rightful.sandbox.layout import Layout, layout_of
from rightful.sandbox.limits import SECONDS_BETWEEN_LOOKS, Watch
from rightful.sandbox.steering import Sweeper

ENDED = 124
"""The exit status when the sandbox is ended from outside, as timeout(1) has it."""

_FORWARDED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_CHUNK = 1 << 16


class Ending(NamedTuple):
    """How a sandboxed command ended."""

    status: int
    """Its exit status. As in a shell, that is 128 more than the number of a signal that killed it."""
    problem: str | None = None
    """Why the sandbox was ended, if it was."""
    notice: str | None = None
    """Which files were set aside afterwards, if any were."""

    @property
    def messages(self) -> list[str]:
        """What a person should be told."""
        return [message for message in (self.problem, self.notice) if message]


class Streams(NamedTuple):
    """The descriptors of a command's standard streams. None stands for this process's own."""

    input: int | None = None
    output: int | None = None
    errors: int | None = None


def require_startable(launch: Launch) -> None:
    """Refuse now what could not be started later.

    Raises:
        BadInput: The program or a path does not exist, or the gate's files cannot be kept from the command.
        StorageFailure: bubblewrap is missing, or cannot make namespaces.
    """
    require_bubblewrap()
    layout_of(launch)


class Sandbox:
    """One run of a launch. It is killed if the thread that runs it dies.

    Raises:
        BadInput: As for `require_startable`.
        StorageFailure: bubblewrap is missing.
    """

    def __init__(self, launch: Launch) -> None:
        self._bwrap = system_program("bwrap")
        self._launch = launch
        self._layout: Layout = layout_of(launch)
        self._sweeper = Sweeper(self._layout.survey)
        self._watch: Watch | None = None
        self._first_process: int | None = None
        self._early_signal: int | None = None

    def replaced_file(self) -> str | None:
        """Say which protected file has been replaced since the sandbox started, if one has."""
        return self._watch.replaced_file() if self._watch else None

    def run_in_foreground(self) -> Ending:
        """Run the command on this process's streams, and pass its signals on. Only the main thread can."""
        if os.isatty(0) and os.isatty(1):
            from rightful.sandbox.terminal import relayed_terminal

            with relayed_terminal() as terminal, self._forwarding_signals(terminal.foreground):
                errors = terminal.inner if os.isatty(2) else None
                return self.run(Streams(terminal.inner, terminal.inner, errors), takes_terminal=True)
        with _standard_input() as given, self._forwarding_signals(lambda: self._first_process):
            return self.run(Streams(input=given))

    def run(self, streams: Streams, *, takes_terminal: bool = False) -> Ending:
        """Run the command to its end.

        Raises:
            StorageFailure: The sandbox could not be made, so the command has not run.
        """
        from rightful.sandbox.cleanup import cleanup_if_killed
        from rightful.sandbox.placeholders import placeholders

        survey = self._layout.survey
        made = self._layout.mounts.placeholders
        with cleanup_if_killed(survey, made), placeholders(made):
            try:
                ending = self._run_to_end(streams, takes_terminal=takes_terminal)
            finally:
                notice = self._sweeper.finish()
        return ending._replace(notice=notice)

    def _run_to_end(self, streams: Streams, *, takes_terminal: bool) -> Ending:
        self._watch = Watch(self._launch.terms, self._layout.mounts)
        process, reports = self._start(streams, takes_terminal=takes_terminal)
        with reports, _ending_all_of(process, reports) as first_process:
            self._first_process = first_process
            problem = self._wait(process, self._watch) if first_process else None
            if problem:
                return Ending(ENDED, f"The sandbox was ended, because {problem}")
            if self._early_signal:
                return Ending(128 + self._early_signal)
            status = process.wait()
            # bubblewrap reports an exit status only for a command that it has started.
            has_run = status < 0 or any("exit-code" in json.loads(line) for line in reports)
        if not has_run:
            require_bubblewrap()
            raise StorageFailure("no-sandbox", "bubblewrap could not start the command. It says why on standard error.")
        return Ending(status if status >= 0 else 128 - status)

    def _start(self, streams: Streams, *, takes_terminal: bool) -> tuple[subprocess.Popen[bytes], IO[bytes]]:
        """Start bubblewrap, and give the stream of its reports too."""
        reading, writing = os.pipe()
        reports = os.fdopen(reading, "rb")
        passed = [writing]

        def descriptor_of(data: bytes) -> int:
            passed.append(os.memfd_create("sandbox"))
            os.pwrite(passed[-1], data, 0)
            return passed[-1]

        try:
            options = options_for(self._launch, self._layout, descriptor_of=descriptor_of)
            options += ["--json-status-fd", str(writing)]
            # Among the arguments, the environment's values could be read by every user.
            listed = descriptor_of(b"".join(_argument(option) for option in options))
            process = subprocess.Popen(
                [self._bwrap, "--args", str(listed), "--", *self._words(takes_terminal=takes_terminal)],
                stdin=streams.input,
                stdout=streams.output,
                stderr=streams.errors,
                env={},
                pass_fds=passed,
                # Ctrl-C is for the command, and would kill bubblewrap.
                start_new_session=True,
            )
        except BaseException:
            reports.close()
            raise
        finally:
            for descriptor in passed:
                os.close(descriptor)
        return process, reports

    def _words(self, *, takes_terminal: bool) -> list[str]:
        terms = self._launch.terms
        words = list(self._launch.words)
        if "/" in words[0]:
            words[0] = str(self._launch.folder / words[0])
        if terms.limits:
            # This stops a fork bomb between two looks. It is above the limit, so that passing that is seen and told.
            words = [_inside("prlimit"), f"--nproc={_within_own_limit(2 * terms.processes + 2)}", "--", *words]
        if takes_terminal:
            words = [_inside("setsid"), "--ctty", "--", *words]
        return words

    def _wait(self, process: subprocess.Popen[bytes], watch: Watch) -> str | None:
        """Wait until bubblewrap ends, or there is a reason to end it."""
        assert self._first_process
        with _descriptor_of_process(process.pid) as bubblewrap:
            while not (self._early_signal or _has_ended(bubblewrap, SECONDS_BETWEEN_LOOKS)):
                if reason := watch.reason_to_end(self._first_process) or self._sweeper.sweep_if_due():
                    return reason
        return None

    @contextmanager
    def _forwarding_signals(self, group: Callable[[], int | None]) -> Iterator[None]:
        def forward(number: int, _: object) -> None:
            with suppress(OSError):
                if target := group():
                    os.killpg(target, number)
                    return
            # The command has not started, and now never will.
            self._early_signal = number

        numbers = [signal.Signals[name] for name in _FORWARDED]
        # What is ignored, as under nohup, stays so.
        earlier = {number: signal.getsignal(number) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
        for number in earlier:
            signal.signal(number, forward)
        # If Ctrl-Z stopped this process, the command would go on with nothing to watch its limits.
        earlier[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, lambda *_: None)
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


def _argument(option: str) -> bytes:
    if "\0" in option:
        raise ValueError("A sandbox's paths and variables cannot hold a NUL.")
    return os.fsencode(option) + b"\0"


def _inside(program: str) -> str:
    return os.path.realpath(system_program(program))


def _within_own_limit(processes: int) -> int:
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_NPROC)
    return processes if hard == resource.RLIM_INFINITY else min(processes, hard)


@contextmanager
def _ending_all_of(process: subprocess.Popen[bytes], reports: IO[bytes]) -> Iterator[int | None]:
    """Give the id of the sandbox's first process, if one was made. After the block, all its processes are gone.

    The kernel kills the others with the first, which ends only once they have.
    """
    with ExitStack() as stack:
        stack.callback(process.wait)
        stack.callback(process.kill)
        first_process = json.loads(reports.readline() or "{}").get("child-pid")
        if first_process:
            with suppress(ProcessLookupError):
                descriptor = stack.enter_context(_descriptor_of_process(first_process))
                stack.callback(_kill_and_wait, descriptor)
        yield first_process


@contextmanager
def _descriptor_of_process(process_id: int) -> Iterator[int]:
    descriptor = os.pidfd_open(process_id)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _kill_and_wait(descriptor: int) -> None:
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(descriptor, signal.SIGKILL)
    _has_ended(descriptor, None)


def _has_ended(descriptor: int, seconds: float | None) -> bool:
    """Wait for a process to end, for some seconds at most."""
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(None if seconds is None else seconds * 1000))


@contextmanager
def _standard_input() -> Iterator[int | None]:
    """Put a pipe in the place of a file. The command could open a file again through /proc, and write to it."""
    mode = os.fstat(0).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISBLK(mode)):
        yield None
        return
    reading, writing = os.pipe()

    def copy() -> None:
        with suppress(OSError), os.fdopen(writing, "wb") as pipe:
            while data := os.read(0, _CHUNK):
                pipe.write(data)

    threading.Thread(target=copy, daemon=True).start()
    try:
        yield reading
    finally:
        os.close(reading)
