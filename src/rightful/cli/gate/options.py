"""The options that several of the gate's commands share, and the functions that read them."""

from typing import Annotated, Any

import typer

from rightful.core.assignments import read_assignments

SessionOption = Annotated[
    list[str] | None,
    typer.Option(
        "--session", metavar="NAME=VALUE", help="A session fact, as text. NAME:=7 gives a number or JSON. Repeat it."
    ),
]


def read_session_facts(words: list[str] | None) -> dict[str, Any]:
    """Read the values of `--session`."""
    return read_assignments(words or (), option="--session")
