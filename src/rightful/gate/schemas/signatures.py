"""A Python function's parameters: whether a policy fits them, and whether a call's arguments do."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.gate.checked_json import checked_json
from rightful.gate.policy import Policy
from rightful.gate.schemas import fit, objections
from rightful.gate.schemas.annotations import Schema, resolved, schema_of
from rightful.gate.schemas.callables import is_validated_by_pydantic, names_around
from rightful.gate.values import as_json, is_pydantic

if TYPE_CHECKING:
    from rightful.gate.schemas.converters import Converter

_Parameter = inspect.Parameter
_CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}


class Arguments(NamedTuple):
    """What the gate reads of one call."""

    values: dict[str, Any]
    """The arguments by name, as JSON. Defaults are included, since the function will see them."""
    objection: str | None
    """What to send instead, if they break the signature."""


class Signature:
    """The parameters of one tool that an agent supplies.

    Args:
        function: The tool's function.
        tool: Its name in the policy.
        ignore: The parameters that are not arguments.
        spell: Gives the parameter's name for an argument's.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        tool: str,
        ignore: Collection[str] = (),
        spell: Callable[[str], str] = str,
    ) -> None:
        self._function = function
        self.tool = tool
        self._ignore = ignore
        self._spell = spell
        self._signature = inspect.signature(function)
        self._parameters: dict[str, inspect.Parameter] = {}
        self._extra: str | None = None
        for name, parameter in self._signature.parameters.items():
            if parameter.kind is _Parameter.VAR_KEYWORD:
                self._extra = name
            elif name != "self" and name not in ignore:
                self._parameters[name] = parameter

    def require_fit(self, policy: Policy) -> None:
        """Raise BadInput if a policy names an argument that the function does not take from the agent."""
        for argument in fit.lacked_arguments(policy, self.tool, self._takes):
            if argument.name in self._ignore:
                problem = f"{self.tool} is guarded with {argument.name!r} in `ignore`, so the gate never sees it."
                raise argument.owner.error(argument.key, f"{problem} Give the host's facts under `session`.")
            raise fit.error_for(argument, policy=policy, tool=self.tool, names=self._parameters)

    def _takes(self, name: str) -> bool:
        return name not in self._ignore and (self._extra is not None or self._spell(name) in self._parameters)

    def with_field_defaults(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Mapping[str, Any]:
        """Add the defaults that pydantic's `Field` gives. A factory is called here, so that its value is judged."""
        if not self._fields:
            return kwargs
        from rightful.gate.schemas.converters import alias_of  # It imports pydantic, as a function with fields has.

        given = dict(zip(self._signature.parameters, args, strict=False)) | dict(kwargs)
        defaults: dict[str, Any] = {}
        for name, field in self._fields.items():
            keyword = alias_of(name, field) if self._converter else name
            # Under `validate_call`, a plain default is not validated, so it must not be passed.
            is_left_to_pydantic = self._converter is not None and field.default_factory is None
            if not (name in given or keyword in given or field.is_required() or is_left_to_pydantic):
                defaults[keyword] = field.get_default(call_default_factory=True, validated_data=given | defaults)
        return {**kwargs, **defaults}

    @cached_property
    def _fields(self) -> dict[str, Any]:
        """The `Field` of each parameter that has one as its default, or that gets a default from one in `Annotated`."""
        fields = {}
        for name, parameter in self._parameters.items():
            if _is_field(parameter.default):
                fields[name] = parameter.default
            elif parameter.default is _Parameter.empty:
                for note in getattr(self._annotations[name], "__metadata__", ()):
                    if _is_field(note) and not note.is_required():
                        fields[name] = note
        return fields

    @cached_property
    def _converter(self) -> "Converter | None":
        """What `validate_call` does to the arguments, if the function is wrapped by it."""
        if not is_validated_by_pydantic(self._function):
            return None
        from rightful.gate.schemas.converters import Converter

        return Converter(self._function, self._signature.parameters.values())

    def _is_argument(self, name: str, value: Any) -> bool:
        """Say whether a parameter's value is the agent's to choose, and so is judged."""
        parameter = self._parameters.get(name)
        if parameter is None:
            return False
        if name == "cls" and isinstance(value, type):
            return False
        # The author's own default may be a client that a partial has bound, or a mark for "not given".
        return value is not parameter.default or _is_json(value)

    def read(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arguments:
        """Read and check a call's arguments, as the function's body will see them.

        Raises:
            BadInput: One of them cannot be made JSON.
            TypeError: The call is malformed in a way that is not the agent's doing, such as a missing `self`.
        """
        if self._converter is None:
            return self._read_as_given(args, kwargs)
        from rightful.gate.schemas.converters import Unfit

        try:
            converted = self._converter.convert(args, kwargs)
        except Unfit as error:
            return self._read_as_given(args, kwargs)._replace(objection=str(error))
        # Pydantic has checked the values, and a validator may give one that its annotation does not describe.
        return self._read_as_given(*converted)._replace(objection=None)

    def _read_as_given(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arguments:
        sentences = []
        try:
            bound = self._signature.bind(*args, **kwargs)
            unknown = {}
        except TypeError:
            unknown = {name: value for name, value in kwargs.items() if not self._is_keyword(name)}
            known = {name: value for name, value in kwargs.items() if name not in unknown}
            bound = self._signature.bind_partial(*args, **known)
            sentences = list(self._sentences_on_names(bound.arguments, unknown=unknown))
            if not sentences:
                raise
        for name, field in self._fields.items():
            if name not in bound.arguments and field.is_required():
                sentences.append(objections.missing(name))
        bound.apply_defaults()
        named = {name: value for name, value in bound.arguments.items() if self._is_argument(name, value)}
        extra = bound.arguments[self._extra] if self._extra else unknown
        # An extra keyword must not hide a positional-only parameter of the same name.
        given = extra | named
        values = {name: as_json(value, name) for name, value in given.items() if name not in self._ignore}
        sentences += self._sentences_on_values(named, values)
        return Arguments(values, objections.objection_from(sentences) if sentences else None)

    def objection_to(self, arguments: Mapping[str, Any]) -> str | None:
        """Say how some values break the annotations of their parameters, if they do."""
        named = {self._spell(name): value for name, value in arguments.items()}
        return objections.objection_from(self._sentences_on_values(named, as_json(named, "arguments")))

    def _is_keyword(self, name: str) -> bool:
        if self._extra:
            return True
        parameter = self._signature.parameters.get(name)
        return parameter is not None and parameter.kind in (_Parameter.POSITIONAL_OR_KEYWORD, _Parameter.KEYWORD_ONLY)

    def _sentences_on_names(self, given: Collection[str], *, unknown: Collection[str]) -> Iterator[str]:
        for name, parameter in self._parameters.items():
            is_required = parameter.default is _Parameter.empty and parameter.kind is not _Parameter.VAR_POSITIONAL
            if is_required and name not in given and name not in unknown:
                yield objections.missing(name)
        for name in unknown:
            # A positional-only parameter that is given by name is the caller's mistake.
            if name not in self._signature.parameters and name not in self._ignore:
                yield objections.unknown(objections.place_of([name]), self._parameters)

    def _sentences_on_values(self, given: Mapping[str, Any], values: Mapping[str, Any]) -> list[str]:
        sentences: list[str] = []
        for name, schema in self._schemas.items():
            if name not in given or _plainly_fits(values[name], schema):
                continue
            # The author's own default stands, as in `note: str = None`.
            default = self._fields[name].default if name in self._fields else self._parameters[name].default
            if given[name] is default:
                continue
            from rightful.gate.schemas.validation import validator_of

            value = checked_json(_with_decimals_as_numbers(given[name], values[name]), "arguments")
            sentences += validator_of(schema).sentences_on(value, [name])
        return sentences

    @cached_property
    def _annotations(self) -> dict[str, Any]:
        """The parameters' annotations. They are resolved at the first call, when all that they name is defined."""
        names = names_around(self._function)
        return {name: resolved(parameter.annotation, names) for name, parameter in self._parameters.items()}

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        schemas = {}
        for name, parameter in self._parameters.items():
            schema = schema_of(self._annotations[name])
            if schema:
                schemas[name] = {"items": schema} if parameter.kind is _Parameter.VAR_POSITIONAL else schema
        return schemas


def _is_field(value: Any) -> bool:
    return is_pydantic(value) and hasattr(value, "default_factory") and hasattr(value, "is_required")


def _is_json(value: Any) -> bool:
    """Say whether the gate can read a value."""
    try:
        as_json(value, "a default")
    except BadInput:
        return False
    return True


def _plainly_fits(value: Any, schema: Schema) -> bool:
    """Say whether a value fits, in the usual cases. It spares them jsonschema, which takes 0.1 s to import."""
    if not schema:
        return True
    keywords = tuple(schema)
    if keywords == ("type",):
        return type(value) in _CLASSES[schema["type"]]
    if keywords == ("enum",):
        return type(value) is str and value in schema["enum"]
    if keywords == ("anyOf",):
        return any(_plainly_fits(value, option) for option in schema["anyOf"])
    if keywords == ("type", "items") and type(value) is list:
        return all(_plainly_fits(item, schema["items"]) for item in value)
    if keywords == ("type", "additionalProperties") and type(value) is dict:
        return all(_plainly_fits(member, schema["additionalProperties"]) for member in value.values())
    return False


def _with_decimals_as_numbers(given: Any, value: Any) -> Any:
    """Give the JSON of a Python value, with a number for each Decimal that was too long for a float and became text."""
    if isinstance(given, Decimal) and given.is_finite():
        return float(given)
    if isinstance(given, list | tuple):
        return list(map(_with_decimals_as_numbers, given, value))
    if isinstance(given, Set):
        return [_with_decimals_as_numbers(item, as_json(item, "an item")) for item in given]
    if isinstance(given, Mapping):
        return dict(zip(value, map(_with_decimals_as_numbers, given.values(), value.values()), strict=True))
    return value
