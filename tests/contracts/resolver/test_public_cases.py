"""resolvelib's cases, with their maintainers' answers. docs/contracts/resolver.md says how they are translated."""

import gzip
import json
import re
from functools import cache

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.catalogues import Shelf

from rightful import BadInput
from rightful.contracts.versions import version, version_range

ENVIRONMENT = {
    **{"python_version": "3.8", "python_full_version": "3.8.0", "implementation_name": "cpython", "os_name": "posix"},
    **{"sys_platform": "linux", "platform_system": "Linux", "platform_python_implementation": "CPython"},
}
CASES = {
    "cocoapods": """complex_conflict complex_conflict_unwinding conflict_common_parent conflict_on_child
        contiguous_grouping deep_complex_conflict fixed_circular previous_primary_conflict
        pruned_unresolved_orphan shared_parent_dependency_with_swapping simple simple_with_base simple_with_dependencies
        simple_with_shared_dependencies swapping_changes_transitive_dependency swapping_children_with_successors
        three_way_conflict""",
    "python": """backjump-test-1 backjump-test-2 backjump-test-4 cheroot conflict-with-dependency different-extras
        issue-134 with-without-extras""",
}
LARGEST = (
    "deep_complex_conflict",
    "complex_conflict_unwinding",
    "conflict_common_parent",
    "shared_parent_dependency_with_swapping",
)
"""These publish the most versions, and are left to `make trust`."""


def semantic(text):
    """The semantic version that sorts where this one does, if there is one."""
    found = re.fullmatch(r"(\d+(?:\.\d+){0,2})(?:\.0)*(?:[-.]?((?!post)[a-z][a-z0-9.-]*))?", text, re.IGNORECASE)
    if not found:
        return None
    numbers = ".".join([*(str(int(n)) for n in found[1].split(".")), "0", "0"][:3])
    tags = [tag.lstrip("0") or "0" for tag in re.findall(r"[a-z]+|\d+", (found[2] or "").lower())]
    return f"{numbers}-{'.'.join(tags)}" if tags else numbers


def term(text):
    sign, number = re.fullmatch(r"\s*([<>=!~]*)\s*(\S+)\s*", text).groups()
    if number.endswith(".*"):
        return sign + number
    exact, numbers = semantic(number), re.match(r"\d+(\.\d+)*", number)[0].split(".")
    if exact is None:  # It lies between its first three numbers and the next patch.
        below = semantic(".".join(numbers[:3]))
        return {">": f">{below}", ">=": f">{below}", "<": f"<={below}", "<=": f"<={below}", "!=": "*"}.get(sign, "<0")
    if sign in ("~>", "~="):
        return f">={exact}, <={'.'.join(numbers[:-1][:3] or numbers)}"
    return sign + exact


def edges(requirements):
    terms = {}
    for name, specifier in requirements:
        terms.setdefault(f"skill:{name}", []).extend(term(each) for each in specifier.split(",") if each.strip())
    return {line: ", ".join(each) or "*" for line, each in terms.items()}


def load(path):
    text = (
        path.read_text("utf-8")
        if path.exists()
        else gzip.decompress(path.with_suffix(".json.gz").read_bytes()).decode()
    )
    return json.loads(re.sub(r"(?m)^\s*//.*", "", text))


def flattened(tree):
    return {
        k: v for each in tree for k, v in ({each["name"]: each["version"]} | flattened(each["dependencies"])).items()
    }


def cocoapods(folder, case):
    """The needs, a function from a name to its versions' requirements, and the answer."""
    index, locked = load(folder / f"{case.get('index', 'awesome')}.json"), flattened(case["base"])

    def releases(name):
        listed = (each for each in index.get(name, ()) if locked.get(name, each["version"]) == each["version"])
        return {each["version"]: dict(each["dependencies"]).items() for each in listed}

    return (
        [(name.strip("\x01"), each) for name, each in case["requested"].items()],
        releases,
        flattened(case["resolved"]),
    )


def python(folder, case):
    """An extra is a line of its own, `NAME/EXTRA`, that requires the same version of `NAME`."""
    index, parsed = load(folder / f"{case['index']}.json"), cache(Requirement)

    def requirements(texts, extra=""):
        for each in map(parsed, texts):
            if not each.marker or each.marker.evaluate(ENVIRONMENT | {"extra": extra}):
                for suffix in [f"/{name}" for name in sorted(each.extras)] or [""]:
                    yield canonicalize_name(each.name) + suffix, str(each.specifier)

    def releases(name):
        base, _, extra = name.partition("/")
        return {
            number: [*requirements(each["dependencies"], extra), *([(base, number)] if extra else [])]
            for number, each in index.get(base, {}).items()
        }

    answer = {
        name: each if isinstance(each, str) else each["version"] for name, each in case.get("resolved", {}).items()
    }
    return requirements(case["requested"]), releases, answer


def reachable(needs, releases):
    """The catalogue of the versions that some range admits."""

    @cache
    def versions(line):
        return {semantic(number): each for number, each in releases(line[6:]).items() if semantic(number)}

    artifacts, pending, seen = {}, list(needs.items()), set()
    for line, text in (edge for edge in pending if edge not in seen):
        seen.add((line, text))
        for number, requirements in versions(line).items():
            if f"{line}@{number}" not in artifacts and version_range(text)(version(number)):
                artifacts[f"{line}@{number}"] = {"requires": (required := edges(requirements))}
                pending += required.items()
    return artifacts


def test_the_one_case_left_out_needs_nothing_which_a_task_may_not(shared, ledger, tmp_path):
    stems = {path.stem for path in (shared / "resolver").glob("*/case/*")}
    assert stems - set(" ".join(CASES.values()).split()) == {"empty"}
    with pytest.raises(BadInput, match="lists nothing"):
        Shelf(ledger, tmp_path).resolve(load(shared / "resolver/cocoapods/case/empty.json")["requested"])


def pytest_generate_tests(metafunc):
    if "stem" in metafunc.fixturenames:
        left_out = () if metafunc.config.getoption("--full-size") else LARGEST
        cases = [(family, stem) for family in CASES for stem in CASES[family].split() if stem not in left_out]
        metafunc.parametrize(("family", "stem"), cases)


@pytest.mark.usefixtures("full_size")
def test_a_public_case_gets_its_known_answer(shared, ledger, tmp_path, family, stem):
    case = load(shared / "resolver" / family / "case" / f"{stem}.json")
    requested, releases, answer = {"python": python, "cocoapods": cocoapods}[family](
        shared / "resolver" / family / "index", case
    )
    needs = edges(requested)
    artifacts = reachable(needs, releases)
    found = Shelf(ledger, tmp_path).publish(artifacts).resolve(needs, prefer=list(needs))
    if "conflicted" in case:
        expected = edges((line, ",".join(texts)) for line, texts in case["conflicted"].items())
        # The answer has the range of one dependant. A core has that of each version that could take its place.
        assert (found.state, {gap.target for gap in found.gaps}) == ("Gap", set(expected))
        assert {(gap.target, gap.versions) for gap in found.gaps} >= set(expected.items())
        return
    assert found.state == "Closed", found.text[:1500]
    selected = {each for each in found.selected if family == "cocoapods" or "/" not in each}
    assert selected == {f"skill:{line}@{semantic(number)}" for line, number in answer.items()}
