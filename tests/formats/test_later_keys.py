"""A key that a later release adds, with a default, changes no digest: nothing stops replaying or binding."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from formats.frozen import unpack

from rightful.gate.policy import Policy, load_policy
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.trees import build, tree_of

HERE = Path(__file__).parent


@dataclass(frozen=True, kw_only=True)
class LaterPolicy(Policy):
    strict: bool = False


def test_a_new_key_changes_the_version_only_once_it_is_given_another_value(tmp_path):
    file = unpack("whole", tmp_path).parent / "gate.yaml"
    later = build(LaterPolicy, *read_tree(file, LaterPolicy))
    assert later.version == load_policy(file).version

    strict = replace(later, strict=True)
    assert strict.version != later.version
    assert build(LaterPolicy, tree_of(strict), later.written_in).strict


def test_the_frozen_stores_replay_and_bind_when_every_class_has_gained_keys():
    tests = [HERE / "test_upgrade.py", HERE / "test_revisions.py"]
    chosen = "(whole and not postgresql and not answers_queries and not explains) or replays"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "formats.later_keys", "-k", chosen, *tests]
    ran = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
