"""The hook as a process. The client runs the tool on any exit status but 2, so every failure is 2.

It starts before every tool call, so it imports only what a decision needs, and not the command line.
"""

import faulthandler
import gc
import json
import os
import re
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

from rightful.core.display import printable
from rightful.core.errors import RightfulError

BLOCK = 2
PRINCIPAL = "agent"
DEADLINE, MAX_DEADLINE = 20, 3600


def usual_arguments(words: list[str]) -> dict[str, Any] | None:
    """The arguments of `hook`, if they are spelt as `hook-settings` spells them. The rest is for the command line."""
    if words[:2] != ["gate", "hook"] or len(words) % 2 == 0 or words[2].startswith("-"):
        return None
    given: dict[str, Any] = {"policy": Path(words[2])}
    for name, value in zip(words[3::2], words[4::2], strict=True):
        if name in ("--store", "--principal", "--root"):
            given[name[2:]] = Path(value) if name == "--root" else value
        elif name == "--deadline" and re.fullmatch("[0-9]{1,4}", value) and 1 <= int(value) <= MAX_DEADLINE:
            given["deadline"] = int(value)
        else:
            return None
    return given


def _block(reason: str) -> NoReturn:
    """At once, from any thread, and even if nothing can be written."""
    try:
        sys.stderr.write(printable(reason) + "\n")
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(BLOCK)


def run_hook(
    policy: Path,
    store: str | None = None,
    root: Path | None = None,
    principal: str = PRINCIPAL,
    deadline: int = DEADLINE,
    *,
    always_json: bool = False,
) -> NoReturn:
    """Answer the event on standard input, and end the process as soon as the store is closed."""
    try:
        timer = threading.Timer(deadline, _block, [f"The gate did not answer in {deadline} s, so the call is blocked."])
        timer.daemon = True
        timer.start()
        # Native code can starve the timer. This exits with 1, which the printed settings turn into 2.
        faulthandler.dump_traceback_later(deadline + 2, exit=True)
        gc.disable()
        from rightful.integrations.claude_code.hook import MAX_INPUT, answer
        from rightful.ledger.session import Session

        with Session(store) as session:
            reply = answer(session, policy, sys.stdin.buffer.read(MAX_INPUT + 1), root=root, principal=principal)
        if reply.output or always_json:
            output = reply.output or ({"decision": "block", "reason": reply.blocks} if reply.blocks else {})
            sys.stdout.write(json.dumps(output, indent=2) + "\n")
        sys.stdout.flush()
        if reply.blocks:
            _block(reply.blocks)
    except BaseException as error:
        said = str(error) if isinstance(error, RightfulError) else f"{type(error).__name__}: {error}"
        _block(f"The gate failed, so the call is blocked. {said}")
    os._exit(0)
