"""The parts of a rule. `text` is always the part as its author wrote it, for messages."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rightful.core.vocabulary import RDF

TYPE = f"<{RDF}type>"
UNNAMED = "?."
"""How the variables start that stand for blank nodes and for the middles of paths. No author can write one."""


def is_variable(term: str) -> bool:
    """Tell a variable from an IRI, a blank node or a literal."""
    return term[0] == "?"


@dataclass(frozen=True)
class Link:
    """One step of a path."""

    property: str
    is_inverse: bool = False


@dataclass(frozen=True)
class Chain:
    """`a/b`."""

    parts: tuple["Path", ...]


@dataclass(frozen=True)
class Choice:
    """`a|b`."""

    parts: tuple["Path", ...]


@dataclass(frozen=True)
class Repeat:
    """`a*`, `a+` or `a?`."""

    path: "Path"
    mark: str


Path: TypeAlias = Link | Chain | Choice | Repeat


def inverse(path: Path) -> Path:
    """Give the path that leads the other way."""
    match path:
        case Link():
            return Link(path.property, not path.is_inverse)
        case Chain():
            return Chain(tuple(inverse(part) for part in reversed(path.parts)))
        case Choice():
            return Choice(tuple(inverse(part) for part in path.parts))
        case Repeat():
            return Repeat(inverse(path.path), path.mark)


def links_of(path: Path) -> list[Link]:
    """List all the steps of a path."""
    if isinstance(path, Link):
        return [path]
    if isinstance(path, Repeat):
        return links_of(path.path)
    return [link for part in path.parts for link in links_of(part)]


@dataclass(frozen=True)
class Triple:
    """A triple pattern. Its verb is an IRI, a variable, or a path that is more than a chain of links."""

    subject: str
    verb: str | Choice | Repeat
    object: str
    text: str

    @property
    def terms(self) -> tuple[str, ...]:
        """Its subject and its object, and then its verb unless that is a path."""
        if isinstance(self.verb, str):
            return self.subject, self.object, self.verb
        return self.subject, self.object


@dataclass(frozen=True)
class Expression:
    """An expression, and the patterns that it tests.

    Attributes:
        code: What Oxigraph is given. A variable stands in the place of each EXISTS.
        variables: Those that it reads outside its patterns.
        tests: The pattern of each EXISTS, after the variable that stands for it.
    """

    code: str
    variables: tuple[str, ...]
    tests: tuple[tuple[str, "Group"], ...]
    text: str

    @property
    def is_exists(self) -> bool:
        """Whether it is one EXISTS, and nothing more."""
        return len(self.tests) == 1 and self.code == self.tests[0][0]

    @property
    def is_not_exists(self) -> bool:
        """Whether it is one NOT EXISTS, and nothing more."""
        return len(self.tests) == 1 and self.code == f"(!{self.tests[0][0]})"


@dataclass(frozen=True)
class Join:
    """Triple patterns that may be matched in any order. Only the planner makes one."""

    triples: tuple[Triple, ...]


@dataclass(frozen=True)
class Union:
    """Groups with UNION between them, or one group by itself."""

    branches: tuple["Group", ...]


@dataclass(frozen=True)
class Optional:
    """`OPTIONAL { … }`."""

    group: "Group"


@dataclass(frozen=True)
class Minus:
    """`MINUS { … }`."""

    group: "Group"


@dataclass(frozen=True)
class Bind:
    """`BIND(… AS ?variable)`."""

    expression: Expression
    variable: str


@dataclass(frozen=True)
class Values:
    """`VALUES (?a ?b) { … }`."""

    variables: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text: str


Element: TypeAlias = Triple | Join | Union | Optional | Minus | Bind | Values


@dataclass(frozen=True)
class Group:
    """What stands between two braces. Its filters apply to the whole of it."""

    elements: tuple[Element, ...]
    filters: tuple[Expression, ...]


Part: TypeAlias = Element | Group | Expression


def walk(part: Part) -> Iterator[Part]:
    """Yield a part and all the parts inside it."""
    yield part
    for inner in _parts_of(part):
        yield from walk(inner)


def _parts_of(part: Part) -> tuple[Part, ...]:
    match part:
        case Group():
            return (*part.elements, *part.filters)
        case Join():
            return part.triples
        case Union():
            return part.branches
        case Optional() | Minus():
            return (part.group,)
        case Bind():
            return (part.expression,)
        case Expression():
            return tuple(group for _, group in part.tests)
    return ()


def own_variables(part: Part) -> list[str]:
    """List the variables that a part names itself, apart from those of the parts inside it."""
    match part:
        case Triple():
            return [term for term in part.terms if is_variable(term)]
        case Expression() | Values():
            return list(part.variables)
        case Bind():
            return [part.variable]
    return []


def variables_in(part: Part) -> frozenset[str]:
    """Give all the variables of a part, at any depth."""
    return frozenset(variable for inner in walk(part) for variable in own_variables(inner))


def only_asks_for_presence(rule: Expression) -> bool:
    """Say whether a rule that is true would stay true, whatever triples were added."""
    for part in walk(rule):
        if isinstance(part, Optional | Minus):
            return False
        if isinstance(part, Bind) and part.expression.tests:
            return False
        if isinstance(part, Expression) and part.tests and not part.is_exists:
            return False
    return True
