"""What a scripted example shows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scene:
    """A small table of outcomes, under a sentence."""

    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
