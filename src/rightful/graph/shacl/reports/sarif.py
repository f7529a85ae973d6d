"""A report as SARIF 2.1.0, as GitHub's code scanning takes it.

It drops a result that has no file, so each has one. It refuses a whole log that is too large, so a log is cut to fit.
"""

import gzip
import json
import logging
import os
import re
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rightful.core.display import counted
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.reports.summary import Summary
from rightful.graph.shacl.reports.text import subject

LOG = logging.getLogger("rightful.validate")

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SARIF_LEVELS = {"violation": "error", "warning": "warning", "info": "note"}
_WORST_FIRST = ("error", "warning", "note", "none")
_LONGEST_TEXT = 1000
_LONGEST_RULE_ID = 255

MAX_RESULTS = 25_000
"""GitHub's limit on the results of a run. It has the same limit on rules."""
MAX_PACKED_BYTES = 7_000_000
"""GitHub's limit is 10 MB, gzipped. This leaves room for the Base64 in which an upload is sent."""


def escape_message(text: str) -> str:
    """Escape text for a SARIF message, in which brackets would make a link and braces a placeholder."""
    without_links = re.sub(r"([\\\[\]])", r"\\\1", text)
    return without_links.replace("{", "{{").replace("}", "}}")


def document(rules: list[dict[str, Any]], results: list[dict[str, Any]]) -> dict[str, Any]:
    """Wrap rules and results as a SARIF log of one run of Rightful.

    If there are more results than GitHub takes, the worst are kept, and both the log and a warning say what was not.
    """
    room = min(len(results), MAX_RESULTS)
    while True:
        log = _log(rules, results, room=room)
        packed_bytes = len(gzip.compress(json.dumps(log, indent=2).encode(), compresslevel=1))
        if packed_bytes <= MAX_PACKED_BYTES or not room:
            break
        room = int(0.9 * room * MAX_PACKED_BYTES / packed_bytes)
    for invocation in log["runs"][0].get("invocations", ()):
        LOG.warning("%s", invocation["toolExecutionNotifications"][0]["message"]["text"])
    return log


def _log(rules: list[dict[str, Any]], results: list[dict[str, Any]], *, room: int) -> dict[str, Any]:
    """Build a log that holds at most `room` results."""
    driver = {"name": "rightful", "version": version("rightful"), "rules": rules}
    run: dict[str, Any] = {"tool": {"driver": driver}, "results": results}
    if room < len(results):
        ranked = _worst_first(results)
        run["results"] = ranked[:room]
        rules_in_use = {result["ruleId"] for result in run["results"]}
        driver["rules"] = [rule for rule in rules if rule["id"] in rules_in_use]
        notice = {"level": "warning", "message": {"text": _left_out(ranked[room:], kept=room)}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _worst_first(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Order results by level. Within a level the rules take turns, so that a noisy one does not crowd out the rest."""
    turns: Counter[tuple[str, str]] = Counter()
    ranks = []
    for position, result in enumerate(results):
        level = result["level"]
        turns[level, result["ruleId"]] += 1
        ranks.append((_WORST_FIRST.index(level), turns[level, result["ruleId"]], position))
    return [results[position] for _, _, position in sorted(ranks)]


def _left_out(results: list[dict[str, Any]], *, kept: int) -> str:
    counts = Counter(result["level"] for result in results)
    listed = ", ".join(counted(count, level) for level, count in counts.items())
    return (
        f"To stay within GitHub's limits, this SARIF log holds the worst {kept:,} of {kept + len(results):,} findings."
        f" Left out: {listed}. The JSON report lists them all."
    )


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
    description = {"text": _text(finding.message)}
    return {
        "id": _rule_id(finding),
        "shortDescription": description,
        "fullDescription": description,
        "help": description,
        "defaultConfiguration": {"level": _SARIF_LEVELS[finding.level]},
    }


def _result(finding: Violation, *, uri: str, fingerprint: str) -> dict[str, Any]:
    location = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line or 1}},
        "logicalLocations": [{"fullyQualifiedName": finding.focus[:_LONGEST_TEXT]}],
    }
    return {
        "ruleId": _rule_id(finding),
        "level": _SARIF_LEVELS[finding.level],
        "message": {"text": _text(f"{subject(finding)}: {finding.message}")},
        "locations": [location],
        # GitHub reads no other key. It treats the value as opaque, so it need not be a hash of the line.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def _rule_id(finding: Violation) -> str:
    """Return the shape's IRI. The end of one that is too long gives way to a digest, so that it stays distinct."""
    if len(finding.shape) <= _LONGEST_RULE_ID:
        return finding.shape
    ending = "-" + sha256(finding.shape.encode()).hexdigest()[:16]
    return finding.shape[: _LONGEST_RULE_ID - len(ending)] + ending


def _text(message: str) -> str:
    """Escape a message, and shorten it if need be without splitting an escape."""
    escaped = escape_message(message[: _LONGEST_TEXT + 1])
    if len(escaped) <= _LONGEST_TEXT:
        return escaped
    # No character's escape is longer than two.
    return escape_message(message[: _LONGEST_TEXT // 2 - 1]) + "…"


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
