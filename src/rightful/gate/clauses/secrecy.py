"""The keys `secret` and `not-secret`: what is hidden of a tool's calls, whatever its name or its look suggests.

They have no finding on a call, since `hiding.py` applies them before it is judged.
"""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate.clauses.check import Check, NamedArgument, ToolKeys, declares_keys
from rightful.gate.clauses.names import RESULT
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.expressions import Expression

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class SecrecyKeys(ToolKeys):
    """What is always hidden, and what never is. Each is an argument, or a dotted path into one or into `result`."""

    secret: tuple[str, ...] = ()
    """The arguments, or dotted paths into them or into `result`, that are always hidden in the store."""
    not_secret: tuple[str, ...] = ()
    """Those that are never hidden, though they look like secrets."""


class SecrecyCheck(Check[SecrecyKeys]):
    keys = SecrecyKeys

    def applies(self, tool: SecrecyKeys) -> bool:
        return bool(tool.secret or tool.not_secret)

    def validate(self, tool: SecrecyKeys, policy: "Policy") -> None:
        for key, path in _marks_of(tool):
            if "" in path.split(".") or "[" in path or "*" in path:
                advice = "Write one such as card.number. It goes through lists by itself."
                raise tool.error(key, f"{path!r} is not an argument, or a dotted path. {advice}")
        for path in tool.not_secret:
            if _is_secret(path, tool):
                raise tool.error("not-secret", f"{path} is secret too. Remove it from one of the two keys.")
        for reader in _paths_read(tool, policy):
            if _is_secret(reader.name, tool):
                problem = f"{tool.name} marks {reader.name} as secret, so it is not stored and nothing can read it."
                raise reader.owner.error(reader.key, f"{problem} Remove it here, or from `secret`.")

    def arguments(self, tool: SecrecyKeys) -> Iterator[NamedArgument]:
        for key, path in _marks_of(tool):
            name = path.partition(".")[0]
            if name != RESULT:
                yield NamedArgument(tool, key, name, is_optional=True)


def is_within(path: str, outer: str) -> bool:
    """Say whether a dotted path leads to a part of another, which may be the empty path of the whole."""
    return not outer or path.startswith(f"{outer}.")


def _is_secret(path: str, tool: SecrecyKeys) -> bool:
    return any(path == secret or is_within(path, secret) for secret in tool.secret)


def _marks_of(tool: SecrecyKeys) -> list[tuple[str, str]]:
    return [("secret", path) for path in tool.secret] + [("not-secret", path) for path in tool.not_secret]


def _paths_read(tool: SecrecyKeys, policy: "Policy") -> Iterator[NamedArgument]:
    """Yield each argument that the policy reads of a tool, and each path that one of its expressions spells out."""
    # That module lists every check, this one included.
    from rightful.gate.schemas.fit import named_arguments, written_expressions

    for argument in named_arguments(policy, tool):
        if argument.key not in ("secret", "not-secret"):
            yield argument
    if paths := tool.keys_of(PatternKeys).paths:
        yield from (NamedArgument(paths, "arguments", name) for name in paths.arguments)
    for kind in policy.kinds_from(tool.name):
        if kind.key:
            yield NamedArgument(kind, "key", kind.key)
            yield NamedArgument(kind, "key", f"{RESULT}.{kind.key}")
    for owner, key, text in written_expressions(policy, tool):
        if isinstance(text, Expression) and text.tree:
            for path in filter(None, map(_path_of, ast.walk(text.tree))):
                if path.startswith(("args.", f"{RESULT}.")):
                    yield NamedArgument(owner, key, path.removeprefix("args."))


def _path_of(node: ast.AST) -> str | None:
    """Spell a node such as `args.cards[0]["number"]` as a dotted path, or return None if it is none."""
    match node:
        case ast.Name(id=name):
            return name
        case (
            ast.Attribute(value=owner, attr=member)
            | ast.Subscript(value=owner, slice=ast.Constant(value=str(member)))
            | ast.Call(func=ast.Attribute(value=owner, attr="get"), args=[ast.Constant(value=str(member)), *_])
        ):
            outer = _path_of(owner)
            return outer and f"{outer}.{member}"
        case ast.Subscript(value=owner):
            return _path_of(owner)
    return None
