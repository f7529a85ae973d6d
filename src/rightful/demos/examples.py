"""The bundled examples. Each is a folder whose `demo.json` says what it shows and what to run.

One that is not a series of events has a `script.json` instead, and a function in `SCRIPTS`.
"""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name

from rightful.algebra.arrows.service import Arrows
from rightful.algebra.ingestion.summary import IngestionSummary
from rightful.algebra.service import run
from rightful.core.defaults import DEFAULT_EXAMPLE
from rightful.core.errors import BadInput, suggest
from rightful.core.resources import EXAMPLES
from rightful.demos.scenes import Scene
from rightful.graph.files import replacing
from rightful.ledger.session import Session

SCRIPTS = {
    "refunds": "rightful.demos.refunds:refunds",
    "protected-endpoint": "rightful.demos.protected_endpoint:protected_endpoint",
    "cache-review": "rightful.demos.cache_review:cache_review",
    "coding-agent": "rightful.demos.coding_agent:coding_agent",
    "airline": "rightful.demos.airline:airline",
    "retail": "rightful.demos.retail:retail",
    "delegation": "rightful.demos.delegation:delegation",
    "suppliers": "rightful.demos.suppliers:suppliers",
}
"""The function that plays each scripted example. It is imported only when that example runs."""
_MANIFESTS = ("demo.json", "script.json")


@dataclass(frozen=True)
class ExampleStep:
    """One ingestion of an example.

    Attributes:
        purpose: The name of the purpose's file, in the example's folder.
        file: The name of the file of rows.
        entity: The entity of the rows that name none.
    """

    purpose: str
    file: str
    entity: str | None = None


@dataclass(frozen=True)
class Example:
    """A bundled example, as its manifest describes it.

    Attributes:
        name: Its name, which is also its folder's.
        about: What it shows, in words.
        steps: Its ingestions, in order. A scripted example has none.
        arrows: The name of a file of arrows to declare first, if it has one.
        commands: The command lines with which a copy of a scripted example starts. `{}` stands for its folder.
        needs_store: Whether it writes to a store.
    """

    name: str
    about: str
    steps: list[ExampleStep]
    arrows: str | None = None
    commands: list[list[str]] = field(default_factory=list)
    needs_store: bool = True

    def copy_to(self, folder: str | os.PathLike[str]) -> Path:
        """Write the example's files into a folder. No file that is already there is replaced.

        Args:
            folder: The folder, which is made if there is none.

        Returns:
            The folder.

        Raises:
            BadInput: One of the files exists already, or the folder cannot be written to.
        """
        target = Path(folder)
        files = [file for file in sorted((EXAMPLES / self.name).iterdir()) if file.name not in _MANIFESTS]
        for file in files:
            copy = target / file.name
            if copy.exists():
                raise BadInput("exists", f"{copy} exists already. Name another folder.", file=str(copy))
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput("unwritable", f"Cannot write to {target}: {error.strerror}.") from None

        # The drafts close together, so none takes its name unless all could be written.
        with ExitStack() as drafts:
            for file in files:
                draft = drafts.enter_context(replacing(target / file.name))
                draft.write(file.read_bytes())
                draft.flush()
        return target


def example(name: str = DEFAULT_EXAMPLE) -> Example:
    """Read the manifest of a bundled example, or raise BadInput if there is none of that name."""
    manifests = _find_manifests()
    if name not in manifests:
        names = sorted(manifests)
        message = f"There is no example {name!r}.{suggest(name, names)} The examples are: {', '.join(names)}."
        raise BadInput("unknown-example", message)
    manifest = json.loads(manifests[name].read_text("utf-8"))
    return Example(
        name=name,
        about=manifest["about"],
        steps=[ExampleStep(**step) for step in manifest.get("run", ())],
        arrows=manifest.get("arrows"),
        commands=manifest.get("commands", []),
        needs_store=manifest.get("needs_store", True),
    )


def _find_manifests() -> dict[str, Path]:
    """Return each example's manifest, by the example's name."""
    manifests = {}
    for file_name in _MANIFESTS:
        for file in EXAMPLES.glob(f"*/{file_name}"):
            manifests[file.parent.name] = file
    return manifests


def demo(session: Session, name: str = DEFAULT_EXAMPLE) -> list[IngestionSummary] | list[Scene]:
    """Write a bundled example into a store. A scripted one gives scenes, and any other a summary of each ingestion."""
    chosen = example(name)
    folder = EXAMPLES / name
    if name in SCRIPTS:
        script: Callable[[Session, Path], list[Scene]] = resolve_name(SCRIPTS[name])
        return script(session, folder)
    if chosen.arrows:
        Arrows(session).declare(folder / chosen.arrows)
    return [run(session, folder / step.purpose, folder / step.file, entity=step.entity) for step in chosen.steps]


def init(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """Write a copy of a bundled example to edit, by default into a new folder of its name."""
    return example(name).copy_to(folder or name)
