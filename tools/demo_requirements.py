"""Print the requirements of `rightful demo`, one a line, for `make demo` to install.

The demo uses few of Rightful's dependencies, and installing them all takes twice as long. Their versions are read from
pyproject.toml, so they stand once.
"""

import re
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036  This runs before pip has checked the version.
    sys.exit("Rightful needs Python 3.11 or later. Name one, as in `make demo PYTHON=python3.11`.")

import tomllib

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
NEEDED = {
    "apsw",
    "filelock",
    "lazy-loader",
    "pyoxigraph",
    "pyshacl",  # It stands in for `shacl` on the platforms for which that has no build.
    "rich",
    "ruamel.yaml",
    "shacl",
    "typer",
    "zstandard",
}


def main() -> None:
    """Print each of the project's requirements that the demo needs."""
    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    for requirement in project["dependencies"]:
        name = re.split(r"[^\w.-]", requirement, maxsplit=1)[0]
        if name in NEEDED:
            print(requirement)


if __name__ == "__main__":
    main()
