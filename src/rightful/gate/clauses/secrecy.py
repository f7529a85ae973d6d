"""The keys `secret` and `not-secret`: what is hidden of a tool's calls, whatever its name or its look suggests.

They have no finding on a call, since they are applied before it is judged.
"""

from collections.abc import Iterator

from rightful.gate.clauses.check import Check, NamedArgument, ToolKeys, declares_keys


@declares_keys
class SecrecyKeys(ToolKeys):
    """What is always hidden, and what never is. Each is an argument, or a dotted path into one or into `result`."""

    secret: tuple[str, ...] = ()
    not_secret: tuple[str, ...] = ()


def is_within(path: str, outer: str) -> bool:
    """Say whether a dotted path leads to a part of another, which may be the empty path of the whole."""
    return not outer or path.startswith(f"{outer}.")


class SecrecyCheck(Check[SecrecyKeys]):
    keys = SecrecyKeys

    def applies(self, tool: SecrecyKeys) -> bool:
        return bool(tool.secret or tool.not_secret)

    def arguments(self, tool: SecrecyKeys) -> Iterator[NamedArgument]:
        for key, paths in (("secret", tool.secret), ("not-secret", tool.not_secret)):
            for path in paths:
                name = path.partition(".")[0]
                if name != "result":
                    yield NamedArgument(tool, key, name, is_optional=True)
