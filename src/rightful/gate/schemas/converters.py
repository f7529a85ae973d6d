"""Working out the values that pydantic will hand a function, without calling that function.

Pydantic converts and normalises. A rule against "prod" must not be shown "PROD" if the function is handed "prod".
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call
from pydantic.fields import FieldInfo

from rightful.gate.schemas import objections
from rightful.gate.schemas.annotations import resolved
from rightful.gate.schemas.callables import function_behind, is_validated_by_pydantic, names_around


class Unfit(Exception):
    """Pydantic refuses some arguments. The message tells the agent what to send instead, and repeats no value."""


class Converter:
    """The validators of some of a function's parameters.

    Attributes:
        fields: What pydantic knows of each of them, such as its alias.
    """

    def __init__(self, function: Callable[..., Any], parameters: Iterable[inspect.Parameter]) -> None:
        names = names_around(function)
        taken = [parameter.replace(annotation=resolved(parameter.annotation, names)) for parameter in parameters]
        self.fields = {parameter.name: field_of(parameter) for parameter in taken}

        def stand_in(*args: Any, **kwargs: Any) -> tuple[Sequence[Any], Mapping[str, Any]]:
            return args, kwargs

        stand_in.__dict__["__signature__"] = inspect.Signature(taken)
        stand_in.__annotations__ = {parameter.name: _annotation_of(parameter) for parameter in taken}
        self._validate = validate_call(config=_config_of(function))(stand_in)

    def convert(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Sequence[Any], Mapping[str, Any]]:
        """Give the arguments as the function would get them, with their defaults, or raise `Unfit`."""
        try:
            return self._validate(*args, **kwargs)
        except ValidationError as error:
            faults = error.errors(include_input=False, include_url=False)
            sentences = [f"{objections.place_of(fault['loc'])}: {fault['msg']}." for fault in faults]
            raise Unfit(objections.objection_from(sentences)) from None


def _config_of(function: Callable[..., Any]) -> ConfigDict:
    """Give the settings under which a function is validated. One such as `str_to_lower` changes its values."""
    if not is_validated_by_pydantic(function):
        return ConfigDict(arbitrary_types_allowed=True)
    wrapper = inspect.unwrap(function_behind(function), stop=_is_pydantics_wrapper)
    # Pydantic has no public way to read the settings back.
    validator = inspect.getclosurevars(wrapper).nonlocals["wrapper"].__self__
    config: ConfigDict = validator.config_wrapper.config_dict
    return config


def _is_pydantics_wrapper(wrapper: Any) -> bool:
    """Tell the wrapper that `validate_call` made from those of other decorators, which copy its mark."""
    return bool(wrapper.__wrapped__ is wrapper.raw_function)


def field_of(parameter: inspect.Parameter) -> FieldInfo:
    """Join a parameter's default and the notes in its annotation, as pydantic does."""
    if parameter.default is parameter.empty:
        return FieldInfo.from_annotation(_annotation_of(parameter))
    return FieldInfo.from_annotated_attribute(_annotation_of(parameter), parameter.default)


def alias_of(name: str, field: Any) -> str:
    """Give the name under which a field's value is sent."""
    alias = getattr(field, "validation_alias", None)
    return alias if isinstance(alias, str) else getattr(field, "alias", None) or name


def _annotation_of(parameter: inspect.Parameter) -> Any:
    return Any if parameter.annotation is parameter.empty else parameter.annotation
