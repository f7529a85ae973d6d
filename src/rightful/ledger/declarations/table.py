"""The table that maps a declaration's keys to Python values and to RDF properties.

A declaration is a frozen dataclass. Its field `min_signals` is the key `min-signals` and the property `minSignals`.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, Union, get_args, get_origin, get_type_hints

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.declarations.written_out import WRITTEN_OUT

Path: TypeAlias = tuple[str, ...]


class Words(str):
    """Names in order. It is a list in YAML, and one text in RDF, whose values have no order."""


class Source(NamedTuple):
    """Where a declaration was written, and the line of each key."""

    name: str
    lines: Mapping[Path, int]

    def error(self, path: Path, problem: str) -> BadInput:
        line = next((self.lines[path[:n]] for n in range(len(path), -1, -1) if path[:n] in self.lines), None)
        place = self.name + (f", line {line}" if line else "") + (f", at {'.'.join(path)}" if path else "")
        return BadInput("bad-declaration", f"{place}: {problem}", file=self.name, line=line, key=".".join(path))


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """`name` is the key under which it stands in a mapping; `iri` is its record, once it has one."""

    TYPE: ClassVar[str]
    SHORTHAND: ClassVar[tuple[str, ...]] = ()
    """The keys that a bare value, or a list of that many values, stands for."""

    name: str = ""
    iri: Iri | None = field(default=None, compare=False, repr=False)
    written_at: Path = field(default=(), compare=False, repr=False)
    written_in: Source = field(default=Source("the declaration", {}), compare=False, repr=False)

    def error(self, key: str, problem: str) -> BadInput:
        return self.written_in.error((*self.written_at, key) if key else self.written_at, problem)


def spelt(key: str | None = None, term: str | None = None) -> dict[str, str | None]:
    """Metadata for a field whose key or property is not its own name."""
    return {"key": key, "term": term}


class Column(NamedTuple):
    attribute: str
    key: str
    term: str
    many: Literal["one", "set", "named"]
    kind: Any
    default: Any
    """`MISSING` if the key has none."""

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def nested(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Declaration)


_TABLES: dict[type, dict[str, Column]] = {}


def table(cls: type[Declaration]) -> dict[str, Column]:
    """The columns of a kind of declaration, by key."""
    return _TABLES.get(cls) or _TABLES.setdefault(cls, _columns(cls))


def _columns(cls: type[Declaration]) -> dict[str, Column]:
    hints, columns = get_type_hints(cls), {}
    for each in fields(cls):
        if not each.compare or (each.name == "name" and not each.metadata):
            continue
        kind = hints[each.name]
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (option for option in get_args(kind) if option is not NoneType)
        many: Literal["one", "set", "named"] = "one"
        if get_origin(kind) is tuple:
            many, kind = "set", get_args(kind)[0]
        elif get_origin(kind) is Mapping:
            many, kind = "named", get_args(kind)[1]
        key = each.metadata.get("key") or each.name.replace("_", "-")
        local = re.sub("_(.)", lambda match: match[1].upper(), each.name)
        term = each.metadata.get("term") or f"{cls.TYPE.partition(':')[0]}:{local}"
        default = each.default if each.default_factory is MISSING else each.default_factory()
        columns[key] = Column(attribute=each.name, key=key, term=term, many=many, kind=kind, default=default)
    return columns


def stored_columns(declaration: Declaration) -> Iterator[Column]:
    """Give the columns that are stored and digested for a declaration.

    A key that holds its default is among them only if it is in `WRITTEN_OUT`, so adding a key changes no digest.
    """
    written_out = WRITTEN_OUT.get(declaration.TYPE, ())
    for column in table(type(declaration)).values():
        if column.key in written_out or getattr(declaration, column.attribute) != column.default:
            yield column
