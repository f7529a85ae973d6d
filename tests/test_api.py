"""The front of the Python API: what `rightful` exports, and its documentation. `type_mistakes.py` checks its types."""

import runpy
from pathlib import Path

import pytest

import rightful

ROOT = Path(__file__).parents[1]
REFERENCE = runpy.run_path(str(ROOT / "tools" / "api_reference.py"))


@pytest.fixture(scope="module")
def package():
    return REFERENCE["load"]()


def test_every_type_that_a_user_receives_is_exported(package):
    received = {cls.name: cls.path for cls in REFERENCE["received_types"](package)}
    assert {"Gate", "Verdict", "Explanation"} <= received.keys()
    exported = {name: getattr(rightful, name) for name in rightful.__all__}
    paths = {name: f"{cls.__module__}.{cls.__name__}" for name, cls in exported.items()}
    assert received.items() - paths.items() == set(), "Add these to src/rightful/__init__.pyi."


def test_a_name_that_is_not_exported_is_an_attribute_error():
    assert "Ledger" in dir(rightful)
    assert not hasattr(rightful, "Leger")


def public_functions(package):
    for item in REFERENCE["public"](package).values():
        if item.is_function:
            yield item
        elif item.is_class:
            yield from (member for member in REFERENCE["public_members"](item) if member.is_function)


def test_every_public_function_documents_its_arguments_and_result(package):
    incomplete = []
    for function in public_functions(package):
        sections = REFERENCE["sections"](function)
        arguments = {argument.name for argument in REFERENCE["arguments"](function)}
        documented = {entry.name.lstrip("*") for entries in sections.get("parameters", []) for entry in entries}
        # The first sentence of a function without arguments says what it returns.
        needs_result = arguments and str(function.returns) != "None"
        if (
            not sections
            or arguments != documented
            or (needs_result and sections.keys().isdisjoint({"returns", "yields"}))
        ):
            incomplete.append(function.path)
    assert incomplete == []


def test_the_reference_is_not_stale():
    is_fresh = REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["page"]()
    assert is_fresh, "docs/reference/python.md is stale. Run `make docs`."
