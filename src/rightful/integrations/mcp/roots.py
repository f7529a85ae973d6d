"""Passing the client's roots to the servers. Passing one to a server is a call of `root:URI`.

Only the client on standard input has roots. Those of one HTTP client would move the servers under all the others.
"""

from contextlib import suppress

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.shared.message import ServerMessageMetadata

from rightful.integrations.mcp import names
from rightful.integrations.mcp.clients import Client, Request, is_modern
from rightful.integrations.mcp.connection import PATIENCE, Json
from rightful.integrations.mcp.faults import tell
from rightful.integrations.mcp.judge import Call, Judge
from rightful.integrations.mcp.servers import Servers
from rightful.integrations.mcp.upstream import Upstream

MAX_ROOTS = 100
_QUESTION = "roots"


class Roots:
    """Keeps the servers' roots to those of the client's that the policy allows."""

    def __init__(self, judge: Judge, servers: Servers) -> None:
        self._judge = judge
        self._servers = servers
        self._lock = anyio.Lock(fast_acquire=True)
        self._roots: list[types.Root] = []
        self._must_ask = True
        self._judged_under: str | None = None
        """The version of the policy under which the present roots were judged."""

    def note_change(self) -> None:
        """Note that an older client has other roots."""
        self._must_ask = True

    async def update(
        self, request: Request, client: Client, params: types.InputResponseRequestParams | None = None
    ) -> types.InputRequiredResult | None:
        """Bring the servers up to date before a call. A modern client is first sent a request for its roots.

        It cannot announce a change, so it is asked before each call.
        """
        if not self._are_wanted(request):
            return None
        async with self._lock:
            roots = self._roots
            if params and is_modern(request):
                answer = (params.input_responses or {}).get(_QUESTION)
                if answer is None and params.request_state is None:
                    return types.InputRequiredResult(input_requests={_QUESTION: types.ListRootsRequest()})
                if isinstance(answer, types.ListRootsResult):
                    roots = answer.roots
            elif self._must_ask:
                self._must_ask = False
                roots = await _ask_older_client(request)
            version = self._judge.policy.version
            if (roots, version) != (self._roots, self._judged_under):
                # A call must not go on with half of the servers told.
                with anyio.CancelScope(shield=True):
                    await self._pass_on(client, roots)
                self._roots = roots
                self._judged_under = version
        return None

    def _are_wanted(self, request: Request) -> bool:
        capabilities = request.session.client_capabilities
        if request.request is not None or capabilities is None or capabilities.roots is None:
            return False
        # Roots that an earlier policy allowed are taken back.
        return bool(self._roots) or names.names_any(self._judge.policy, names.ROOT)

    async def _pass_on(self, client: Client, roots: list[types.Root]) -> None:
        for upstream in self._servers:
            allowed = []
            if names.may_name_under(self._judge.policy, names.ROOT + upstream.prefix):
                allowed = [await self._if_allowed(client, upstream, root) for root in roots[:MAX_ROOTS]]
            await upstream.set_roots([root for root in allowed if root])

    async def _if_allowed(self, client: Client, upstream: Upstream, root: types.Root) -> Json | None:
        """Judge a root for one server, and give it as the gate saw it. Even in shadow, a denied one stays here."""
        place = names.place_of(str(root.uri))
        name = names.ROOT + upstream.prefix + place.name
        barred = place.objection or names.objection_if_unnamed(self._judge.policy, name)
        call = Call(name, {"uri": place.name, "path": place.path}, upstream, barred=barred)
        verdict = await self._judge.judge(client, call)
        is_allowed = verdict.outcome == "allow"
        if verdict.attempt:
            passed = types.CallToolResult(content=[types.TextContent(text=place.name)], is_error=not is_allowed)
            await self._judge.observe(verdict, passed)
        if not is_allowed:
            tell(f"A root was not passed on. {verdict}")
            return None
        return {"uri": place.name} | ({"name": root.name} if root.name else {})


async def _ask_older_client(request: Request) -> list[types.Root]:
    """Ask for the roots while a request waits. A client that gives no valid answer has none."""
    related = ServerMessageMetadata(related_request_id=request.request_id)
    with suppress(MCPError, ValueError):
        answer = await request.session.send_request(types.ListRootsRequest(), types.ListRootsResult, PATIENCE, related)
        return answer.roots
    return []
