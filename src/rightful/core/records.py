"""Records: the nodes of the graph, as Python values.

Each class of record has a subclass of `Record` in its module's `records.py`, which `tools/generate_records.py` writes
from the shapes. Its properties are attributes, so mypy notices one that is misspelt:

    judgement = transaction.mint(records.Judgement(intent=intent.iri, outcome="allow", ...))
    transaction.record(judgement.intent).tool
"""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, ClassVar, NoReturn, Self, TypeAlias, dataclass_transform

from rightful.core.iris import Iri
from rightful.core.literals import write_properties
from rightful.core.modules import MODULE_BY_PREFIX

ENTITY = "prov:Entity"
ACTIVITY = "prov:Activity"
COLLECTION = "prov:Collection"

Scalar: TypeAlias = str | bool | int | float | Decimal | datetime
Value: TypeAlias = Scalar | tuple[Scalar, ...] | None
Properties: TypeAlias = Mapping[str, Value]
"""Values by the prefixed names of their terms, such as `core:name`."""

# A namespace takes its attributes as keywords, in half the time of an `__init__` of ours. Mypy must not know of it,
# since it would then accept any attribute.
if TYPE_CHECKING:
    _Attributes = object
else:
    _Attributes = SimpleNamespace


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record(_Attributes):
    """One node of the graph, and all that is ever said about it. It never changes.

    Read a property as an attribute, `action.confidence`, or by its term, `action["alg:confidence"]`. The reference of
    each module's ontology lists the classes and their terms.
    """

    iri: Iri[Self]
    """A new record has this once a transaction has minted it."""
    type: str
    """The prefixed name of its class, such as `alg:Action`."""
    prov_type: str = ENTITY
    """The PROV class that it is written with."""

    _ATTRIBUTES: ClassVar[Mapping[str, str]] = {}
    """The attribute that holds each term."""
    _REPEATED: ClassVar[frozenset[str]] = frozenset()
    """The attributes that are tuples."""
    _OPEN: ClassVar[Mapping[str, str]] = {}
    """For a namespace whose terms a purpose declares, such as `arg:`, the attribute that holds them by name."""

    _given: Properties | None = None
    """The properties as they were read or given, if the record was not made from attributes."""

    @staticmethod
    def of(iri: Iri | None, type: str, properties: Properties, prov_type: str = ENTITY) -> Record:
        """Make a record from its terms, as an instance of its class. It keeps terms that its class does not know.

        One that is yet to be minted has no IRI.
        """
        cls = record_class(type)
        record = cls.__new__(cls)
        state = record.__dict__
        for name in cls._OPEN.values():
            state[name] = {}
        for term, value in properties.items():
            if value is None or value == ():
                continue
            attribute = cls._ATTRIBUTES.get(term)
            if attribute is None:
                prefix, colon, name = term.partition(":")
                if mapping := cls._OPEN.get(prefix + colon):
                    state[mapping][name] = value
            elif attribute in cls._REPEATED:
                state[attribute] = value if isinstance(value, tuple) else (value,)
            elif isinstance(value, tuple) and len(value) == 1:
                state[attribute] = value[0]
            else:
                state[attribute] = value
        state.update(type=type, prov_type=prov_type, _given=properties)
        if iri is not None:
            state["iri"] = iri
        return record

    def with_properties(self, properties: Properties) -> Record:
        """Return a record of the same IRI and class, with other properties. Nothing is stored.

        Args:
            properties: What the new record has in place of this one's properties.

        Returns:
            The new record.
        """
        return Record.of(self.iri, self.type, properties, self.prov_type)

    def name_as(self, iri: Iri) -> Self:
        """Give a new record its IRI. Only a transaction does this, as it mints the record.

        Args:
            iri: The IRI.

        Returns:
            This record.
        """
        state = self.__dict__
        assert "iri" not in state, "a record is minted once"
        state["iri"] = iri
        return self

    @property
    def properties(self) -> Properties:
        """Its values by their terms. One value stands alone, and several are a tuple."""
        if self._given is not None:
            return self._given
        properties: dict[str, Value] = {}
        for term, attribute in self._ATTRIBUTES.items():
            value = getattr(self, attribute)
            if value is None or value == ():
                continue
            properties[term] = value[0] if isinstance(value, tuple) and len(value) == 1 else value
        for prefix, attribute in self._OPEN.items():
            properties.update({prefix + name: value for name, value in getattr(self, attribute).items()})
        return properties

    def values_of(self, term: str) -> tuple[Scalar, ...]:
        """Return every value of a term. This is for code that treats all terms alike.

        Args:
            term: Its prefixed name, such as `prov:wasDerivedFrom`.

        Returns:
            The values, which may be none.
        """
        value = self._value_of(term)
        if isinstance(value, tuple):
            return value
        return () if value is None else (value,)

    def _value_of(self, term: str) -> Value:
        """Read one term. Rules do so for every row, so this does not build all of a new record's `properties`."""
        if self._given is not None:
            return self._given.get(term)
        value: Value = None
        if term in self._ATTRIBUTES:
            value = getattr(self, self._ATTRIBUTES[term])
        else:
            prefix, colon, name = term.partition(":")
            if mapping := self._OPEN.get(prefix + colon):
                value = getattr(self, mapping).get(name)
        return value

    def must_have(self, term: str) -> bool:
        """Say whether every record of this class has a term.

        Args:
            term: Its prefixed name, such as `core:name`.

        Returns:
            Whether its shape demands a value.
        """
        attribute = self._ATTRIBUTES.get(term)
        return attribute is not None and not hasattr(self.__class__, attribute)

    @property
    def facts(self) -> dict[str, Scalar | tuple[Scalar, ...]]:
        """The properties that have a value."""
        return {term: value for term, value in self.properties.items() if value is not None and value != ()}

    @property
    def erased(self) -> bool:
        """Whether this only stands in for a record that was erased. It then has no properties."""
        return False

    @property
    def grounds(self) -> tuple[Iri, ...]:
        """The records one step down this record's cone."""
        if self._given is None:
            state = self.__dict__
            grounds: tuple[Iri, ...] = state.get("was_derived_from", ()) + state.get("had_member", ())
            return grounds
        return self.values_of("prov:wasDerivedFrom") + self.values_of("prov:hadMember")  # type: ignore[return-value]

    def turtle(self, base: str = "") -> str:
        """Write the record as it is stored.

        Args:
            base: What to leave off the start of each IRI that has it.

        Returns:
            One statement of Turtle, without its full stop.
        """
        if self._given is None:
            return self._write(base)
        properties = write_properties(self._given, base)
        return f"<{self.iri.removeprefix(base)}> a {self.type},{self.prov_type}{properties}"

    def _write(self, base: str) -> str:
        """Fill in the class's template from the attributes. Each generated class has its own."""
        raise TypeError(f"{self.type} has subclasses, and only those can be minted")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A record never changes, so {name} cannot be set.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        return (self.iri, self.type, self.facts) == (other.iri, other.type, other.facts)

    def __ne__(self, other: object) -> bool:
        # A namespace's own would compare how the two were made.
        return not self == other

    def __hash__(self) -> int:
        return hash(self.iri)

    def __repr__(self) -> str:
        return f"<{self.type} {self.__dict__.get('iri', 'not yet minted')} {self.facts}>"

    # Mypy cannot check a term that is given as text, so it is not shown these two. Typed code reads attributes.
    if not TYPE_CHECKING:

        def __getitem__(self, term: str) -> Value:
            return self.properties[term]

        def get(self, term: str) -> Value:
            """Return the value of a term, or None. Type checkers refuse this and `record[term]`: read attributes.

            Args:
                term: Its prefixed name, such as `alg:confidence`.

            Returns:
                One value, or a tuple of several.
            """
            return self.properties.get(term)


@cache
def record_class(type: str) -> builtins.type[Record]:
    """Return the class of a type such as `alg:Signal`, or `Record` itself if no module has that type."""
    prefix, _, name = type.partition(":")
    module = MODULE_BY_PREFIX.get(prefix)
    found = getattr(import_module(module.records), name, None) if module else None
    if isinstance(found, builtins.type) and issubclass(found, Record):
        return found
    return Record


class ErasedRecord(Record):
    """What stands in for a record that was erased. Whoever needs one of its properties is told why there is none."""

    if TYPE_CHECKING:

        def __init__(self, iri: Iri, error: Exception) -> None: ...

    else:

        def __init__(self, iri, error):
            self.__dict__.update(iri=iri, type="erased", _given=_Lost(error), _error=error)

        def __getattr__(self, name):
            """Give what the record's class gives for a property that is absent, or else raise the error."""
            if name.startswith("_"):
                raise AttributeError(name)
            for module in MODULE_BY_PREFIX.values():
                cls = record_class(f"{module.prefix}:{self.iri.kind}")
                if cls is not Record and name in vars(cls):
                    return vars(cls)[name]
            raise self._error

    @property
    def erased(self) -> bool:
        return True

    def __reduce__(self) -> tuple[object, ...]:
        return ErasedRecord, (self.iri, vars(self)["_error"])


class _Lost(dict[str, Value]):
    """The properties of an erased record."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def __missing__(self, term: str) -> NoReturn:
        raise self._error
