"""The callback by which long work tells its caller how far it has come."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[int, int | None], None]
"""Called now and then as `progress(done, total)`. The total is None where it is not known."""
