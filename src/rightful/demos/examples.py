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
from rightful.core.errors import BadInput, suggest
from rightful.core.resources import EXAMPLES
from rightful.demos.scenes import Scene
from rightful.graph.files import replacing
from rightful.ledger.session import Session

DEFAULT_EXAMPLE = "print-farm"
SCRIPTS = {
    "protected-endpoint": "rightful.demos.protected_endpoint:protected_endpoint",
    "cache-review": "rightful.demos.cache_review:cache_review",
    "coding-agent": "rightful.demos.coding_agent:coding_agent",
    "airline": "rightful.demos.airline:airline",
}
_MANIFESTS = ("demo.json", "script.json")


@dataclass(frozen=True)
class ExampleStep:
    purpose: str
    file: str
    entity: str | None = None


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    steps: list[ExampleStep]
    arrows: str | None = None
    commands: list[list[str]] = field(default_factory=list)
    """How a copy of a scripted example starts. `{}` stands for its folder."""
    needs_store: bool = True

    def copy_to(self, folder: str | os.PathLike[str]) -> Path:
        """Copy the example's files into a folder. No file that is already there is replaced."""
        target = Path(folder)
        files = [file for file in sorted((EXAMPLES / self.name).iterdir()) if file.name not in _MANIFESTS]
        if taken := next((target / file.name for file in files if (target / file.name).exists()), None):
            raise BadInput("exists", f"{taken} exists already. Name another folder.", file=str(taken))
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput("unwritable", f"Cannot write to {target}: {error.strerror}.") from None
        with ExitStack() as drafts:
            for file in files:  # None takes its name unless all could be written.
                draft = drafts.enter_context(replacing(target / file.name))
                draft.write(file.read_bytes())
                draft.flush()
        return target


def example(name: str = DEFAULT_EXAMPLE) -> Example:
    files = {file.parent.name: file for manifest in _MANIFESTS for file in EXAMPLES.glob(f"*/{manifest}")}
    names = sorted(files)
    if name not in names:
        message = f"There is no example {name!r}.{suggest(name, names)} The examples are: {', '.join(names)}."
        raise BadInput("unknown-example", message)
    manifest = json.loads(files[name].read_text("utf-8"))
    steps = [ExampleStep(**step) for step in manifest.get("run", ())]
    given = {key: manifest[key] for key in ("arrows", "commands", "needs_store") if key in manifest}
    return Example(name, manifest["about"], steps, **given)


def demo(session: Session, name: str = DEFAULT_EXAMPLE) -> list[IngestionSummary] | list[Scene]:
    """Run a bundled example into this store. A scripted one gives scenes, and any other a summary of each run."""
    chosen, folder = example(name), EXAMPLES / name
    if name in SCRIPTS:
        script: Callable[[Session, Path], list[Scene]] = resolve_name(SCRIPTS[name])
        return script(session, folder)
    if chosen.arrows:
        Arrows(session).declare(folder / chosen.arrows)
    return [run(session, folder / s.purpose, folder / s.file, entity=s.entity) for s in chosen.steps]


def init(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """Copy a bundled example out to edit, by default into a new folder of its name."""
    return example(name).copy_to(folder or name)
