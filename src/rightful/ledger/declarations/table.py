"""The table that maps a declaration's keys to Python values and to RDF properties.

A declaration is a frozen dataclass, and each of its fields is a column of the table. The field `min_signals` is the
key `min-signals` and the property `minSignals`.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, Union, get_args, get_origin, get_type_hints

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.declarations.positions import Position, WrittenText
from rightful.ledger.declarations.written_out import WRITTEN_OUT

Path: TypeAlias = tuple[str, ...]
"""The keys that lead from the top of a file to one value."""
Multiplicity: TypeAlias = Literal["one", "set", "named"]
"""Whether a key has one value, a set of scalars, or a mapping from names to declarations."""


class Words(str):
    """Names in order. It is a list in YAML, and one text in RDF, whose values have no order."""


class CommandLine(str):
    """A program and its arguments. It is a list in YAML, or one text that is quoted as for a shell."""


class Source(NamedTuple):
    """Where a declaration was written: the line of each key, and the spelling of the texts under it."""

    name: str
    lines: Mapping[Path, int]
    texts: Mapping[Path, list[WrittenText]] | None = None

    def error(self, path: Path, problem: str, position: Position | None = None) -> BadInput:
        """Make the error for a problem at a key, which names the file, the line, any column and the key."""
        line = position.line if position else self.nearest_line(path)
        key = ".".join(path)
        details: dict[str, object] = {"file": self.name, "line": line, "key": key}
        place = self.name
        if line:
            place += f", line {line}"
        if position:
            place += f", column {position.column}"
            details["column"] = position.column
        if path:
            place += f", at {key}"
        return BadInput("bad-declaration", f"{place}: {problem}", **details)

    def position(self, path: Path, text: str, offset: int) -> Position | None:
        """Find a character of the text at a key. A shorthand leaves the key out, so the one above it is tried too."""
        for candidate in (path, path[:-1]):
            for written in (self.texts or {}).get(candidate, ()):
                if written.text == text:
                    return written.position(offset)
        return None

    def nearest_line(self, path: Path) -> int | None:
        """Find the line of a key, or else that of the nearest key above it."""
        for length in range(len(path), -1, -1):
            if path[:length] in self.lines:
                return self.lines[path[:length]]
        return None


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """Something that a user writes in a file, or one part of it.

    Attributes:
        name: The key under which it stands in a mapping.
        iri: Its record, if it was read from a store.
        written_at: The keys that lead to it in its file.
        written_in: Its file.
    """

    TYPE: ClassVar[str]
    """The class of its record."""
    SHORTHAND: ClassVar[tuple[str, ...]] = ()
    """The keys that a bare value, or a list of that many values, stands for."""
    LISTED_BY_NAME: ClassVar[bool] = False
    """Whether a list of names, or one name, may stand for a mapping from each to a declaration with no keys."""

    name: str = ""
    iri: Iri | None = field(default=None, compare=False, repr=False)
    written_at: Path = field(default=(), compare=False, repr=False)
    written_in: Source = field(default=Source("the declaration", {}), compare=False, repr=False)

    def error(self, key: str, problem: str) -> BadInput:
        """Make the error for a problem at one of its keys, or with the whole of it if `key` is empty."""
        return self.written_in.error(self._path_of(key), problem)

    def error_in_text(self, key: str, text: str, *, offset: int, problem: str) -> BadInput:
        """Make the error for a problem at one character of a key's text, with its column if a file holds it."""
        path = self._path_of(key)
        return self.written_in.error(path, problem, self.written_in.position(path, text, offset))

    def spans_lines(self, key: str, text: str, *, start: int, end: int) -> bool:
        """Say whether two characters of a key's text stand on different lines of its file."""
        path = self._path_of(key)
        first = self.written_in.position(path, text, start)
        last = self.written_in.position(path, text, end)
        return first is not None and last is not None and first.line != last.line

    def _path_of(self, key: str) -> Path:
        if key:
            return (*self.written_at, key)
        return self.written_at


def spelt(key: str | None = None, term: str | None = None) -> dict[str, str | None]:
    """Make the metadata of a field whose key or property does not follow from its name."""
    return {"key": key, "term": term}


class Column(NamedTuple):
    """One field of a kind of declaration."""

    attribute: str
    """Its name in Python."""
    key: str
    """Its name in YAML."""
    term: str
    """Its property in RDF."""
    many: Multiplicity
    kind: Any
    """The type of one of its values."""
    default: Any
    """`MISSING` if it has none."""

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def nested(self) -> bool:
        """Whether its values are declarations themselves."""
        return isinstance(self.kind, type) and issubclass(self.kind, Declaration)


_TABLES: dict[type, dict[str, Column]] = {}


def table(cls: type[Declaration]) -> dict[str, Column]:
    """Return the columns of a kind of declaration, by key."""
    if cls not in _TABLES:
        _TABLES[cls] = _columns(cls)
    return _TABLES[cls]


def _columns(cls: type[Declaration]) -> dict[str, Column]:
    hints = get_type_hints(cls)
    prefix = cls.TYPE.partition(":")[0]
    columns = {}
    for declared in filter(_is_written, fields(cls)):
        many, kind = _multiplicity_and_kind(hints[declared.name])
        column = Column(
            attribute=declared.name,
            key=declared.metadata.get("key") or declared.name.replace("_", "-"),
            term=declared.metadata.get("term") or f"{prefix}:{_camel_case(declared.name)}",
            many=many,
            kind=kind,
            default=_default(declared),
        )
        columns[column.key] = column
    return columns


def _is_written(declared: Field[Any]) -> bool:
    """Say whether a field is a key of the file. `name` is one only where a class declares it again with `spelt`."""
    if declared.name == "name" and not declared.metadata:
        return False
    return declared.compare


def _multiplicity_and_kind(hint: Any) -> tuple[Multiplicity, Any]:
    """Read a field's type, which is `X`, `tuple[X, ...]` or `Mapping[str, X]`, and may also allow None."""
    if get_origin(hint) in (Union, UnionType):
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    if get_origin(hint) is tuple:
        return "set", get_args(hint)[0]
    if get_origin(hint) is Mapping:
        return "named", get_args(hint)[1]
    return "one", hint


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _default(declared: Field[Any]) -> Any:
    if declared.default_factory is MISSING:
        return declared.default
    return declared.default_factory()


def stored_columns(declaration: Declaration) -> Iterator[Column]:
    """Yield the columns that are stored and digested for a declaration.

    A key that holds its default is among them only if it is in `WRITTEN_OUT`, so adding a key changes no digest.
    """
    written_out = WRITTEN_OUT.get(declaration.TYPE, ())
    for column in table(type(declaration)).values():
        if column.key in written_out or getattr(declaration, column.attribute) != column.default:
            yield column
