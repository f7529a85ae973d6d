"""`rightful demo` with no name, and what `make demo` installs for it."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_an_agent_is_stopped_then_acts_and_a_retraction_lists_only_what_rested_on_it(ledger):
    for _ in range(2):  # A store that has seen the example gives the same story again.
        stopped, acted, explained, withdrawn = ledger.demo("refunds")
        assert [row[1:] for row in stopped.rows] == [
            ("deny", "There is no evidence of order DEMO-1. Get it from get_order.")
        ]
        assert [outcome for _, outcome, _ in acted.rows] == ["allow"] * 5
        assert "args.amount (25) <= order.refundable (40) is true" in str(explained.explanation)
        assert withdrawn.rows == [('send_label(id="DEMO-1")', "ran"), ('refund(amount=25, id="DEMO-1")', "ran")]


def installed_with(requirements):
    """The distributions that pip would install for some requirements, by their names."""
    found = {}
    waiting = [Requirement(line) for line in requirements]
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name in found or (requirement.marker and not requirement.marker.evaluate({"extra": ""})):
            continue
        found[name] = distribution(name)
        waiting.extend(Requirement(line) for line in found[name].requires or ())
    return found


def test_the_demo_runs_on_what_make_demo_installs_and_leaves_nothing_behind(tmp_path):
    requirements = subprocess.check_output([sys.executable, ROOT / "tools/demo_requirements.py"], text=True)
    packages = tmp_path / "packages"
    packages.mkdir()
    for package in installed_with(requirements.splitlines()).values():
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))
    folder = tmp_path / "folder"
    folder.mkdir()

    # With -S, Python sees no installed package but those that are linked here.
    environment = {"PYTHONPATH": f"{ROOT / 'src'}:{packages}", "HOME": str(tmp_path), "PYTHONUTF8": "1"}
    command = [sys.executable, "-S", "-B", "-m", "rightful", "demo"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")

    assert done.returncode == 0, done.stderr
    assert "evidence       order DEMO-1, from get_order" in done.stdout
    assert list(folder.iterdir()) == []
