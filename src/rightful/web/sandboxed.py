"""The routes for calls, served to one sandboxed agent on a Unix socket. There is no token, and no other route."""

import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response

from rightful.client import Ledger
from rightful.core.sockets import HTTP_PARSER, listen_at
from rightful.gate.service import Gate
from rightful.integrations.sandboxed_gate.agent import SandboxedAgent
from rightful.web import calls
from rightful.web.access import Caller
from rightful.web.app import refuse_errors
from rightful.web.service import Service, Settings

API_SOCKET = "api.sock"


class _OneAgentsService(Service):
    """A service whose conversations have the session facts that the outside gave."""

    def __init__(self, ledger: Ledger, agent: SandboxedAgent) -> None:
        # Given the policy, it would import the handlers beside that, which the agent may have written.
        super().__init__(ledger, Settings())
        self._policy = ledger.gate(agent.policy, principal=agent.principal).policy
        self._agent = agent

    def gate(self, principal: str, conversation: str | None) -> Gate:
        conversation = self._agent.conversation or conversation
        gate = Gate(self.ledger.session, self._policy, principal, conversation)
        if conversation is not None:
            # Entering a conversation fixes its facts, or finds that they have changed.
            with gate.conversation(conversation, **self._agent.facts):
                pass
        return gate


@contextmanager
def serving_api(agent: SandboxedAgent, folder: Path) -> Iterator[None]:
    """Serve the API's socket in a folder, for the length of a `with` block.

    Raises:
        RightfulError: The store is missing, or the policy does not load.
    """
    with (
        Ledger(agent.store) as ledger,
        closing(_OneAgentsService(ledger, agent)) as service,
        listen_at(folder / API_SOCKET) as listener,
    ):
        config = uvicorn.Config(
            _application(service, agent), log_level="error", http=HTTP_PARSER, ws="none", lifespan="off"
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()


def _application(service: Service, agent: SandboxedAgent) -> FastAPI:
    caller = Caller(name=agent.principal, role="agent", token="", sandbox=agent.sandbox)
    app = FastAPI(title="Rightful", docs_url=None, redoc_url=None)
    app.state.service = service
    app.include_router(calls.router)
    refuse_errors(app)

    @app.middleware("http")
    async def as_the_agent(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        request.state.caller = caller
        request.state.pulse = None
        return await call_next(request)

    return app
