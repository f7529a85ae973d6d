"""Answering the hook's events from outside a sandbox, one at a time. Nothing else can be asked on this socket."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from rightful.core.errors import StorageFailure
from rightful.integrations.coding_agents.replies import Reply, failure_of
from rightful.integrations.sandboxed_gate.agent import SandboxedAgent
from rightful.integrations.sandboxed_gate.client import HOOK_SOCKET, receive_message, send_message

if TYPE_CHECKING:
    from rightful.integrations.coding_agents.events import Event

_MAX_CLIENT_NAME = 100
_SECONDS_OF_SILENCE = 5


@contextmanager
def serving_hook(agent: SandboxedAgent, folder: Path, *, replaced_file: Callable[[], str | None]) -> Iterator[None]:
    """Serve the hook's socket in a folder, for the length of a `with` block.

    `replaced_file` says whether the sandbox has lost its protection. The policy's file is then no longer read.
    """
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(folder / HOOK_SOCKET))
        listener.listen()
        server = threading.Thread(target=_serve, args=[listener, agent, replaced_file], daemon=True)
        server.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()


def _serve(listener: socket.socket, agent: SandboxedAgent, replaced_file: Callable[[], str | None]) -> None:
    while True:
        try:
            connection, _ = listener.accept()
        except OSError:
            return
        with connection, suppress(OSError):
            connection.settimeout(_SECONDS_OF_SILENCE)
            try:
                reply = _answer(connection, agent, replaced_file)
            except Exception as error:
                reply = Reply(blocks=failure_of(error))
            send_message(connection, json.dumps(reply._asdict()).encode())


def _answer(connection: socket.socket, agent: SandboxedAgent, replaced_file: Callable[[], str | None]) -> Reply:
    # A command that never calls the gate does not wait for these.
    from rightful.integrations.coding_agents.events import MAX_INPUT
    from rightful.integrations.coding_agents.hook import answer
    from rightful.ledger.session import Session

    request = receive_message(connection, limit=_MAX_CLIENT_NAME + MAX_INPUT)
    name, _, text = request.partition(b"\n")
    client = os.fsdecode(name[:_MAX_CLIENT_NAME]).strip()
    if problem := replaced_file():
        raise StorageFailure("no-gate", problem)
    with Session(agent.store) as session:
        return answer(
            session,
            agent.policy,
            text,
            client=client or None,
            root=agent.workspace,
            principal=agent.principal,
            facts=agent.facts,
            amend=partial(_as_from_sandbox, agent),
        )


def _as_from_sandbox(agent: SandboxedAgent, event: "Event") -> "Event":
    """Put what the outside knows in the place of what an event claims."""
    # As over HTTP, the principal's name comes first, so that no agent can enter another's conversation.
    own_conversation = f"{agent.principal}/{quote(event.conversation, safe='')}"
    return event._replace(
        conversation=agent.conversation or own_conversation,
        site=event.site._replace(sandbox=agent.sandbox),
        # Any process inside could say that a person had answered the client's prompt.
        prompts=False,
    )
