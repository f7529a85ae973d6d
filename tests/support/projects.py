"""Projects on disk, and what a rule on paths says of a call in one. No command here is ever run."""

from pathlib import Path

from rightful.gate.paths import Site
from rightful.gate.paths.resolving import places_of
from rightful.gate.patterns.combined import matched
from rightful.gate.patterns.commands import Commands
from rightful.gate.patterns.paths import Paths


def make_files(folder: Path, files: dict[str, str]) -> Path:
    """Write some files, with the folders that they need."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def state_of(site: Site, arguments: dict | None = None, *, commands: dict | None = None, **rule) -> str | None:
    """Give the state of the patterns' finding on a call, or None if they leave it to the mode."""
    arguments = arguments or {}
    paths = Paths(**{key: tuple(patterns) for key, patterns in rule.items()})
    on_commands = Commands(**commands) if commands else None
    finding = matched(on_commands, paths, arguments, places_of(paths, on_commands, arguments=arguments, site=site))
    return finding.state if finding else None


def site_in(folder: Path, **members) -> Site:
    """Make the site of a call at the top of a project."""
    return Site(cwd=str(folder), root=str(folder), **members)
