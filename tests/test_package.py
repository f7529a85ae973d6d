import os
import subprocess
import sys
import zipfile
from pathlib import Path

import hatchling.build

ROOT = Path(__file__).parents[1]


def test_a_wheel_carries_all_that_the_demo_needs(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / hatchling.build.build_wheel(str(tmp_path))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = (
        "import rightful; ledger = rightful.Ledger(); ledger.demo(); "
        "print(rightful.__file__, ledger.validate().conforms, ledger.query('actions'))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert output.startswith(f"{tmp_path / 'site/rightful/__init__.py'} True")
    assert "pause" in output
