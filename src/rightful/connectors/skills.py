"""Reads SKILL.md files. The YAML front matter of each is read as data, and nothing in a skill is run."""

import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.text_files import read_text
from rightful.ledger.declarations.yaml_reader import yaml_tree

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)
_REQUIRED_KEYS = ("name", "description")


class SkillFile(NamedTuple):
    """One SKILL.md file.

    Attributes:
        path: Its path within the folder that was searched.
        name: The `name` in its front matter.
        description: The `description` in its front matter.
        version: Its `version`, or else its `metadata.version`, if that is text.
        compatibility: Its `compatibility`, if that is text.
        body: All that follows the front matter.
        digest: The SHA-256 of the whole text, so that a changed body is a changed skill.
        problem: Why the file cannot be read. If there is one, only `path` is set besides.
    """

    path: str
    name: str = ""
    description: str = ""
    version: str | None = None
    compatibility: str | None = None
    body: str = ""
    digest: str = ""
    problem: str | None = None


def read_skills(folder: Path) -> Iterator[SkillFile]:
    """Read every SKILL.md in a folder and below it.

    Args:
        folder: The folder, or a single file.

    Yields:
        Each file, in the order of their paths. One that cannot be read has a `problem`, and does not stop the rest.

    Raises:
        BadInput: There is no such file.
    """
    if folder.is_file():
        root = folder.parent
        files = [folder]
    else:
        root = folder
        files = sorted(file for file in folder.rglob("*") if file.name.lower() == "skill.md")
    if not files:
        raise BadInput("no-skills", f"There is no SKILL.md in {folder}, or below it.")
    for file in files:
        path = file.relative_to(root).as_posix()
        try:
            yield _parse_skill(read_text(file), path)
        except BadInput as error:
            yield SkillFile(path, problem=error.message)


def _parse_skill(text: str, path: str) -> SkillFile:
    match = _FRONT_MATTER.match(text)
    if not match:
        raise BadInput("bad-skill", f"{path} does not start with front matter between two lines of ---.")
    # The line break stands for the opening `---`, so that an error's line number is the file's.
    front_matter, source = yaml_tree("\n" + match[1], path)
    if not isinstance(front_matter, dict) or not all(isinstance(front_matter.get(key), str) for key in _REQUIRED_KEYS):
        raise source.error((), "its front matter needs a `name` and a `description`.")
    return SkillFile(
        path=path,
        name=front_matter["name"],
        description=front_matter["description"].strip(),
        version=_version(front_matter),
        compatibility=_text_or_none(front_matter.get("compatibility")),
        body=text[match.end() :].strip(),
        digest=sha256(text.encode()).hexdigest(),
    )


def _version(front_matter: Mapping[str, Any]) -> str | None:
    if front_matter.get("version"):
        return _text_or_none(front_matter["version"])
    metadata = front_matter.get("metadata")
    if isinstance(metadata, dict):
        return _text_or_none(metadata.get("version"))
    return None


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None
