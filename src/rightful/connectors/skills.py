"""SKILL.md files: the YAML front matter of each, read as data."""

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.ledger.declarations.files import read_text, yaml_tree

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)


class SkillFile(NamedTuple):
    """`digest` is of the whole text, so a changed body is a changed skill. `problem` says why it cannot be read."""

    path: str
    name: str = ""
    description: str = ""
    version: str | None = None
    compatibility: str | None = None
    body: str = ""
    digest: str = ""
    problem: str | None = None


def read_skills(folder: Path) -> Iterator[SkillFile]:
    files = [folder] if folder.is_file() else sorted(p for p in folder.rglob("*") if p.name.lower() == "skill.md")
    if not files:
        raise BadInput("no-skills", f"There is no SKILL.md in {folder}, or below it.")
    for file in files:
        path = file.relative_to(folder.parent if folder.is_file() else folder).as_posix()
        try:
            yield _read(file, path)
        except BadInput as error:
            yield SkillFile(path, problem=error.message)


def _read(file: Path, path: str) -> SkillFile:
    text = read_text(file)
    if not (match := _FRONT_MATTER.match(text)):
        raise BadInput("bad-skill", f"{path} does not start with front matter between two lines of ---.")
    tree, source = yaml_tree("\n" + match[1], path)
    if not (isinstance(tree, dict) and all(isinstance(tree.get(key), str) for key in ("name", "description"))):
        raise source.error((), "its front matter needs a `name` and a `description`.")
    metadata = tree.get("metadata") if isinstance(tree.get("metadata"), dict) else {}
    found = (tree.get("version") or (metadata or {}).get("version"), tree.get("compatibility"))
    version, compatibility = (value if isinstance(value, str) else None for value in found)
    body, digest = text[match.end() :].strip(), sha256(text.encode()).hexdigest()
    return SkillFile(path, tree["name"], tree["description"].strip(), version, compatibility, body, digest)
