"""The hook as a process. A client may run the tool on any exit status but 2, so every failure exits with 2.

It starts before every tool call, so it imports only what a decision needs, and not the command line.
"""

import faulthandler
import gc
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from rightful.core.assignments import read_assignments
from rightful.core.display import printable
from rightful.integrations.coding_agents.replies import Reply, failure_of

BLOCK = 2
PRINCIPAL = "agent"
DEADLINE = 20
MAX_DEADLINE = 3600
TRACE_VARIABLE = "RIGHTFUL_TRACE_HOOK"
"""Setting this variable to 1 makes the hook export. OTEL_* alone does not, since those are often the client's own."""


def usual_arguments(words: list[str]) -> dict[str, Any] | None:
    """Read the arguments of `run_hook`, if they are spelt as `hook-settings` spells them.

    For anything else this returns None, and the command line reads them.
    """
    if words[:2] != ["gate", "hook"] or len(words) < 3:
        return None
    policy, *options = words[2:]
    if policy.startswith("-") or len(options) % 2:
        return None
    arguments: dict[str, Any] = {"policy": Path(policy)}
    for option, value in zip(options[::2], options[1::2], strict=True):
        if option == "--store":
            arguments["store"] = value
        elif option == "--client":
            arguments["client"] = value
        elif option == "--principal":
            arguments["principal"] = value
        elif option == "--session":
            arguments.setdefault("facts", []).append(value)
        elif option == "--root":
            arguments["root"] = Path(value)
        elif option == "--deadline" and _is_deadline(value):
            arguments["deadline"] = int(value)
        else:
            return None
    return arguments


def _is_deadline(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,4}", text)) and 1 <= int(text) <= MAX_DEADLINE


def run_hook(
    policy: Path,
    store: str | None = None,
    root: Path | None = None,
    principal: str = PRINCIPAL,
    deadline: int = DEADLINE,
    *,
    client: str | None = None,
    facts: Sequence[str] = (),
    always_json: bool = False,
) -> NoReturn:
    """Answer the event on standard input, and end the process as soon as the store is closed.

    `facts` holds the values of `--session`, as they were typed. In a sandbox only `client` and `deadline` count,
    since the gate outside has the rest.
    """
    try:
        timer = _block_after(deadline)
        gc.disable()
        # What follows is imported here, so that a failure or a delay in it blocks the call too.
        from rightful.integrations.sandboxed_gate.client import ask_outside, is_in_sandbox

        alone = partial(answer_here, policy, store=store, root=root, principal=principal, client=client, facts=facts)
        if is_in_sandbox():
            reply = ask_outside(sys.stdin.buffer.read(), client=client)
        elif os.environ.get(TRACE_VARIABLE) == "1":
            with ExitStack() as tracing:
                _start_tracing(tracing)
                # Once there is an answer, a slow collector must not turn it into a block.
                tracing.callback(timer.cancel)
                reply = alone()
        else:
            reply = _answer_by_resident(policy, store=store, otherwise=alone)
        _print_reply(reply, always_json=always_json)
        if reply.blocks:
            _block(reply.blocks, reply.advice)
    except BaseException as error:
        _block(failure_of(error))
    os._exit(0)


def _answer_by_resident(policy: Path, *, store: str | None, otherwise: Callable[[], Reply]) -> Reply:
    """Have a resident answer. If none does, answer otherwise, and start one for the next event."""
    from rightful.integrations.coding_agents.resident.client import Resident

    resident = Resident.of_this_process(policy, store)
    if resident is None or usual_arguments(sys.argv[1:]) is None:
        return otherwise()
    reply = resident.ask()
    if reply is None:
        reply = otherwise()
        resident.start()
    return reply


def answer_here(
    policy: Path,
    *,
    store: str | None,
    root: Path | None = None,
    principal: str = PRINCIPAL,
    client: str | None = None,
    facts: Sequence[str] = (),
) -> Reply:
    """Answer the event on standard input in this process, and write the verdict or the outcome."""
    from rightful.integrations.coding_agents.events import MAX_INPUT
    from rightful.integrations.coding_agents.hook import answer
    from rightful.integrations.coding_agents.stores import default_store
    from rightful.ledger.session import Session

    session_facts = read_assignments(facts, option="--session")
    with Session(store or default_store(Path())) as session:
        text = sys.stdin.buffer.read(MAX_INPUT + 1)
        return answer(session, policy, text, client=client, root=root, principal=principal, facts=session_facts)


def _start_tracing(stack: ExitStack) -> None:
    """Export until the stack closes, under the span in $TRACEPARENT. It fails silently, as the agent is listening."""
    import logging

    from rightful.core.tracing import exporting_spans, under_caller

    logging.getLogger("opentelemetry").addHandler(logging.NullHandler())
    stack.enter_context(exporting_spans(warn=lambda _: None))
    carrier = {"traceparent": os.environ.get("TRACEPARENT"), "tracestate": os.environ.get("TRACESTATE")}
    stack.enter_context(under_caller(carrier))


def _block_after(seconds: int) -> threading.Timer:
    """Block the call if the process is still running after this long."""
    timer = threading.Timer(seconds, _block, [f"The gate did not answer in {seconds} s, so the call is blocked."])
    timer.daemon = True
    timer.start()
    # Native code can starve the timer. This exits with 1, which the printed settings turn into 2.
    faulthandler.dump_traceback_later(seconds + 2, exit=True)
    return timer


def _print_reply(reply: Reply, *, always_json: bool) -> None:
    if reply.output:
        _print_json(reply.output)
    elif always_json and reply.blocks:
        _print_json({"decision": "block", "reason": f"{reply.blocks}\n{reply.advice}".rstrip()})
    elif always_json:
        _print_json({})
    sys.stdout.flush()


def _print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")


def _block(*lines: str) -> NoReturn:
    """Exit with 2 at once, from any thread, and even if nothing can be written."""
    try:
        sys.stderr.write("".join(f"{printable(line)}\n" for line in lines if line))
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(BLOCK)
