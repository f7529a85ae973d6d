"""What a JSON Schema says of a value's members and types. A part that cannot be followed is taken to admit anything."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias
from urllib.parse import unquote

Form: TypeAlias = Mapping[str, Any]
"""One alternative of a schema, with its `$ref` and its `allOf` merged in."""

JSON_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_MAX_FORMS = 64
_MAX_STEPS = 200
_ROOT = "$root"
"""The key under which a form keeps the whole schema, in which its members' references are followed."""
_UNKNOWN: Form = {"additionalProperties": True}
_ADDING_MEMBERS = ("additionalProperties", "unevaluatedProperties", "patternProperties", "if", "dependentSchemas")


class Outline:
    """All the values that may stand at one place in some JSON. It may admit more than the schema does, never less."""

    def __init__(self, forms: Iterable[Form] = ()) -> None:
        """With no forms, nothing is known of it."""
        self.forms = list(forms) or [_UNKNOWN]

    @classmethod
    def of(cls, schema: Any, root: Any = None) -> "Outline":
        """Read a schema, which may be a part of another."""
        if isinstance(schema, Outline):
            return schema
        root = root or schema
        return cls({**form, _ROOT: root} for form in _Expansion(root).forms_of(schema))

    @classmethod
    def any_of(cls, outlines: Iterable["Outline"]) -> "Outline":
        """Make the outline that admits all that some others do."""
        forms = [form for outline in outlines for form in outline.forms]
        return cls(forms if len(forms) <= _MAX_FORMS else ())

    def as_list(self) -> "Outline":
        """Make the outline of a list of such values."""
        return Outline([{"type": "array", "items": self}])

    @property
    def types(self) -> frozenset[str] | None:
        """The JSON types that it may have, with `integer` counted as `number`. None stands for any."""
        types: set[str] = set()
        for form in self.forms:
            of_form = _types_of(form)
            if of_form is None:
                return None
            types |= of_form
        return frozenset(types)

    @property
    def choices(self) -> list[Any] | None:
        """The values that it may have, if the schema lists them all."""
        choices = []
        for form in self.forms:
            of_form = _choices_of(form)
            if of_form is None:
                return None
            choices += of_form
        return choices

    @property
    def members(self) -> frozenset[str] | None:
        """The members that it may have. It is None if the schema lists none, or says that there may be others."""
        objects = self._forms_of_type("object")
        if not objects:
            return None
        names: set[str] = set()
        for form in objects:
            if not isinstance(form.get("properties"), Mapping) or _invites_members(form):
                return None
            names.update(form["properties"], _required_of(form))
        return frozenset(names)

    @property
    def defaults(self) -> dict[str, Any]:
        """The members' defaults, where it is an object. Of several alternatives, only those on which all agree."""
        stated = [_defaults_of(form) for form in self._forms_of_type("object")]
        if not stated:
            return {}
        first, *others = stated
        return {name: value for name, value in first.items() if all(other.get(name, ...) == value for other in others)}

    def requires(self, name: str) -> bool:
        """Say whether it has a member whenever it is an object."""
        return all(name in _required_of(form) for form in self._forms_of_type("object"))

    def declares(self, name: str) -> bool:
        """Say whether the schema lists a member."""
        return any(name in _properties_of(form) for form in self.forms)

    def member(self, name: str) -> "Outline":
        """Give the outline of one of its members."""
        members = []
        for form in self._forms_of_type("object"):
            if name in _properties_of(form):
                members.append(Outline.of(form["properties"][name], form.get(_ROOT)))
            elif "patternProperties" in form:
                members.append(Outline())
            elif form.get("additionalProperties") is not False:
                members.append(Outline.of(form.get("additionalProperties"), form.get(_ROOT)))
        return Outline.any_of(members)

    def item(self) -> "Outline":
        """Give the outline of any of its items. Unless it is a list, that is unknown."""
        if self.types is None or self.types - {"null"} != {"array"}:
            return Outline()
        arrays = self._forms_of_type("array")
        if any("prefixItems" in form for form in arrays):
            return Outline()
        return Outline.any_of(Outline.of(form.get("items"), form.get(_ROOT)) for form in arrays)

    def _forms_of_type(self, name: str) -> list[Form]:
        return [form for form in self.forms if name in (_types_of(form) or {name})]


class _Expansion:
    """The work of listing one schema's alternatives. It is bounded, since a `$ref` may lead in a circle."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._steps = 0

    def forms_of(self, schema: Any) -> list[Form]:
        self._steps += 1
        if not isinstance(schema, Mapping) or self._steps > _MAX_STEPS:
            return [_UNKNOWN]
        parts = []
        if "$ref" in schema:
            parts.append(self.forms_of(self._target_of(schema["$ref"])))
        parts += [self.forms_of(part) for part in _list_at(schema, "allOf")]
        for key in ("anyOf", "oneOf"):
            if options := _list_at(schema, key):
                parts.append([form for option in options for form in self.forms_of(option)])
        forms: list[Form] = [schema]
        for part in parts:
            forms = [_merged(form, other) for form in forms for other in part]
            if len(forms) > _MAX_FORMS:
                return [_UNKNOWN]
        return forms

    def _target_of(self, reference: Any) -> Any:
        """Follow a JSON Pointer into the same schema, or return None."""
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        target = self._root
        for step in unquote(reference).split("/")[1:]:
            if not isinstance(target, Mapping):
                return None
            target = target.get(step.replace("~1", "/").replace("~0", "~"))
        return target


def _merged(form: Form, other: Form) -> Form:
    """Join two forms that both hold. Where they give the same keyword, either alone admits all that both do."""
    merged = {**other, **form}
    if "properties" in form and "properties" in other:
        merged["properties"] = {**_properties_of(other), **_properties_of(form)}
    merged["required"] = [*_required_of(form), *_required_of(other)]
    return merged


def _list_at(form: Form, key: str) -> list[Any]:
    value = form.get(key)
    return value if isinstance(value, list) else []


def _required_of(form: Form) -> list[str]:
    return [name for name in _list_at(form, "required") if isinstance(name, str)]


def _properties_of(form: Form) -> Mapping[str, Any]:
    properties = form.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def _defaults_of(form: Form) -> dict[str, Any]:
    properties = _properties_of(form).items()
    return {
        name: member["default"] for name, member in properties if isinstance(member, Mapping) and "default" in member
    }


def _invites_members(form: Form) -> bool:
    return any(form.get(key, False) is not False for key in _ADDING_MEMBERS)


def _choices_of(form: Form) -> list[Any] | None:
    if "const" in form:
        return [form["const"]]
    if form.get("type") == "null":
        return [None]
    return _list_at(form, "enum") or None


def _types_of(form: Form) -> set[str] | None:
    if choices := _choices_of(form):
        return {json_type_of(choice) for choice in choices}
    names = _list_at(form, "type") or [form.get("type")]
    if not all(name in JSON_TYPES for name in names):
        return None
    if form.get("nullable") is True:
        names = [*names, "null"]
    return {"number" if name == "integer" else name for name in names}


def json_type_of(value: Any) -> str:
    """Name the type of a JSON value. Whatever is no other type is a number."""
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case str():
            return "string"
        case list():
            return "array"
        case Mapping():
            return "object"
    return "number"
