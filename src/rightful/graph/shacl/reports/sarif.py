"""A report as SARIF 2.1.0. Code scanning drops a result that has no file, so each has one."""

import os
import re
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rightful.graph.shacl.reports.text import subject
from rightful.graph.shacl.violations import Report, Violation

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"violation": "error", "warning": "warning", "info": "note"}


def plain(text: str) -> str:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    return re.sub(r"([\\\[\]])", r"\\\1", text).replace("{", "{{").replace("}", "}}")


def document(rules: list[dict[str, Any]], results: list[dict[str, Any]]) -> dict[str, Any]:
    driver = {"name": "rightful", "version": version("rightful"), "rules": rules}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _uri(file: str) -> str:
    """Relative to the working folder where it can be, since code scanning looks for it in the repository."""
    path = Path(os.path.normpath(Path(file).absolute()))
    if not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))


def _identity(found: Violation) -> str:
    """What stays the same when lines move, blank nodes are relabelled or the repository is checked out elsewhere."""
    here = Path.cwd().as_uri()
    parts = (found.shape, found.focus, found.path or "", found.value or "")
    stable = ["_:" if part.startswith("_:") else part.removeprefix(here) for part in parts]
    return sha256(ascii([str(part) for part in stable]).encode()).hexdigest()[:32]


def sarif(report: Report) -> dict[str, Any]:
    rules: dict[str, dict[str, Any]] = {}
    results, seen = [], Counter[tuple[str, str]]()
    for found in report.findings:
        if found.shape not in rules:
            text = {"text": plain(found.message)[:1024]}
            level = {"level": _LEVELS[found.level]}
            described = {"shortDescription": text, "fullDescription": text, "help": text}
            rules[found.shape] = {"id": found.shape, **described, "defaultConfiguration": level}
        uri, identity = _uri(found.file or next(iter(report.files), report.store or ".")), _identity(found)
        seen[uri, identity] += 1
        location = {
            "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": found.line or 1}},
            "logicalLocations": [{"fullyQualifiedName": found.focus}],
        }
        results.append(
            {
                "ruleId": found.shape,
                "level": _LEVELS[found.level],
                "message": {"text": plain(f"{subject(found)}: {found.message}")},
                "locations": [location],
                "partialFingerprints": {"finding/v1": f"{identity}:{seen[uri, identity]}"},
            }
        )
    return document(list(rules.values()), results)
