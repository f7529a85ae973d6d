"""All the servers behind the proxy. Each one's names begin with its own prefix, so none can take another's."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

import anyio

from rightful.integrations.mcp.faults import NotDone, Warnings, describe_error
from rightful.integrations.mcp.targets import Target
from rightful.integrations.mcp.upstream import Kind, Listing, Upstream

SECONDS_FOR_ONE_OF_MANY = 10
"""How long a list waits for one server while there are others. One that starts later is announced as a change."""


class Servers:
    """The servers, in the order in which they were given."""

    def __init__(self, upstreams: Sequence[Upstream]) -> None:
        self._upstreams = upstreams
        self._warnings = Warnings()

    def __iter__(self) -> Iterator[Upstream]:
        return iter(self._upstreams)

    def owner_of(self, name: str) -> Upstream | None:
        """Find the server of a tool or a prompt, by the name that the client knows."""
        return next((upstream for upstream in self if name.startswith(upstream.prefix)), None)

    async def listings(self, kind: Kind) -> dict[Upstream, Listing]:
        """Read one list of every server at once. A server that fails is left out, and standard error is told.

        Raises:
            NotDone: There is only one server, and it failed.
        """
        found: dict[Upstream, Listing] = {}
        failures: list[str] = []
        is_alone = len(self._upstreams) == 1

        async def read(upstream: Upstream) -> None:
            try:
                with anyio.fail_after(None if is_alone else SECONDS_FOR_ONE_OF_MANY):
                    found[upstream] = await upstream.listing(kind)
            except Exception as error:
                upstream.note_missed()
                failures.append(f"{upstream.title} cannot list its {kind.capability}: {describe_error(error)}.")

        async with anyio.create_task_group() as tasks:
            for upstream in self:
                tasks.start_soon(read, upstream)
        if failures and is_alone:
            raise NotDone(failures[0])
        for failure in failures:
            self._warnings.tell(failure)
        return {upstream: found[upstream] for upstream in self if upstream in found}


@asynccontextmanager
async def open_servers(targets: Mapping[str, Target], *, has_roots: bool = False) -> AsyncIterator[Servers]:
    """Start the servers without waiting for them, and stop them when the block ends. One that is alone may be named "".

    With `has_roots`, they are told that they may ask for roots.
    """
    async with anyio.create_task_group() as tasks:
        upstreams = [Upstream(name, target, tasks, has_roots=has_roots) for name, target in targets.items()]
        for upstream in upstreams:
            tasks.start_soon(_start, upstream)
        yield Servers(upstreams)
        tasks.cancel_scope.cancel()


async def _start(upstream: Upstream) -> None:
    # Whoever first needs the server tries again, and reports the failure.
    with suppress(NotDone):
        await upstream.connect()
