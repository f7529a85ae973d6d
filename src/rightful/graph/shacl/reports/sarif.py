"""A report as SARIF 2.1.0. Code scanning drops a result that has no file, so each has one."""

import json
import os
import re
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.reports.summary import Summary
from rightful.graph.shacl.reports.text import subject

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SARIF_LEVELS = {"violation": "error", "warning": "warning", "info": "note"}
_LONGEST_DESCRIPTION = 1024


def escape_message(text: str) -> str:
    """Escape text for a SARIF message, in which brackets would make a link and braces a placeholder."""
    without_links = re.sub(r"([\\\[\]])", r"\\\1", text)
    return without_links.replace("{", "{{").replace("}", "}}")


def document(rules: list[dict[str, Any]], results: list[dict[str, Any]]) -> dict[str, Any]:
    """Wrap rules and results as a SARIF log of one run of Rightful."""
    driver = {"name": "rightful", "version": version("rightful"), "rules": rules}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def render_sarif(summary: Summary) -> str:
    """Return the JSON document, with a rule for each shape and a result for each finding."""
    default_file = summary.files[0] if summary.files else summary.store or "."
    rules: dict[str, dict[str, Any]] = {}
    results = []
    occurrences: Counter[tuple[str, str]] = Counter()
    for finding in summary.findings:
        if finding.shape not in rules:
            rules[finding.shape] = _rule(finding)
        uri = _uri(finding.file or default_file)
        identity = _identity(finding)
        # Findings on blank nodes can share an identity, so they are numbered.
        occurrences[uri, identity] += 1
        results.append(_result(finding, uri=uri, fingerprint=f"{identity}:{occurrences[uri, identity]}"))
    return json.dumps(document(list(rules.values()), results), indent=2)


def _rule(finding: Violation) -> dict[str, Any]:
    description = {"text": escape_message(finding.message)[:_LONGEST_DESCRIPTION]}
    return {
        "id": finding.shape,
        "shortDescription": description,
        "fullDescription": description,
        "help": description,
        "defaultConfiguration": {"level": _SARIF_LEVELS[finding.level]},
    }


def _result(finding: Violation, *, uri: str, fingerprint: str) -> dict[str, Any]:
    location = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line or 1}},
        "logicalLocations": [{"fullyQualifiedName": finding.focus}],
    }
    return {
        "ruleId": finding.shape,
        "level": _SARIF_LEVELS[finding.level],
        "message": {"text": escape_message(f"{subject(finding)}: {finding.message}")},
        "locations": [location],
        "partialFingerprints": {"finding/v1": fingerprint},
    }


def _uri(file: str) -> str:
    """Name a file relative to the working folder if it is in it, since code scanning looks in the repository."""
    path = Path(os.path.normpath(Path(file).absolute()))
    if not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))


def _identity(finding: Violation) -> str:
    """Digest what stays the same when lines move, blank nodes are relabelled or the repository is put elsewhere."""
    working_folder = Path.cwd().as_uri()
    stable_parts = []
    for part in (finding.shape, finding.focus, finding.path or "", finding.value or ""):
        if part.startswith("_:"):
            stable_parts.append("_:")
        else:
            stable_parts.append(str(part.removeprefix(working_folder)))
    return sha256(ascii(stable_parts).encode()).hexdigest()[:32]
