"""A pytest plugin that plays a later release: each of Rightful's frozen dataclasses gains keys with defaults.

It must be loaded, with `-p`, before Rightful is imported.
"""

import dataclasses
from collections.abc import Mapping

real_dataclass = dataclasses.dataclass


def add_field(cls, name, annotation, **default):
    cls.__annotations__ = {**cls.__annotations__, name: annotation}
    setattr(cls, name, dataclasses.field(kw_only=True, **default))


def add_keys(cls):
    add_field(cls, "later_text", str, default="as before")
    if cls.__name__ == "Statement":
        # Every member of what an approver signs is a text.
        return
    add_field(cls, "later_flag", bool, default=False)
    add_field(cls, "later_option", str | None, default=None)

    ancestors = {ancestor.__name__ for ancestor in cls.__mro__[1:]}
    if "Declaration" in ancestors:
        from rightful.ledger.declarations.table import Declaration

        add_field(cls, "later_list", tuple[str, ...], default=())
        add_field(cls, "later_parts", Mapping[str, Declaration], default_factory=dict)


def dataclass(cls=None, /, **options):
    def decorate(cls):
        if cls.__module__.startswith("rightful.") and options.get("frozen"):
            add_keys(cls)
        return real_dataclass(cls, **options)

    if cls is None:
        return decorate
    return decorate(cls)


dataclasses.dataclass = dataclass
