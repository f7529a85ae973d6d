import gzip
import json
import random
from collections import Counter

from rightful import ValidationReport, Violation
from rightful.graph.shacl.reports import sarif

EX = "http://example.org/"


def finding(number, shape="S", severity="Violation", message="Wrong."):
    return Violation(f"{EX}n{number}", EX + shape, path=None, value=None, message=message, severity=severity)


def run_of(findings):
    return json.loads(ValidationReport.of(1, findings).render("sarif"))["runs"][0]


def test_too_many_results_are_cut_worst_first_and_the_log_says_so(monkeypatch, caplog):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 10)
    notes = [finding(number, "A", "Info") for number in range(3)]
    warnings = [finding(number, "B", "Warning") for number in range(20)]
    run = run_of([*notes, *warnings, finding(0, "C", "Warning"), finding(0, "D"), finding(1, "D")])

    assert Counter(result["ruleId"] for result in run["results"]) == {EX + "D": 2, EX + "C": 1, EX + "B": 7}
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [EX + name for name in "BCD"]
    notice = run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    assert "10 of 26 findings. Left out: 13 warnings, 3 notes." in notice
    assert caplog.messages == [notice]


def test_a_log_that_packs_badly_is_cut_to_size(monkeypatch):
    monkeypatch.setattr(sarif, "MAX_PACKED_BYTES", 20_000)
    noise = random.Random(1)
    report = ValidationReport.of(1, [finding(number, message=noise.randbytes(400).hex()) for number in range(200)])
    text = report.render("sarif")
    assert 10_000 < len(gzip.compress(text.encode())) <= 20_000
    assert len(report.violations) == 200


def test_long_texts_and_names_are_shortened_and_stay_distinct():
    run = run_of([finding(0, "S" * 300 + ending, message="a" + "{" * 5000) for ending in "12"])
    rules = run["tool"]["driver"]["rules"]
    assert [len(rule["id"]) for rule in rules] == [255, 255]
    assert len({result["ruleId"] for result in run["results"]} & {rule["id"] for rule in rules}) == 2
    for text in (rules[0]["fullDescription"]["text"], run["results"][0]["message"]["text"]):
        assert len(text) <= 1000
        assert text.count("{") % 2 == 0
    assert "invocations" not in run
