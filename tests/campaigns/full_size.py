"""The tests that take a sample in `make test`, on their whole input: `python tests/campaigns/full_size.py`.

They are the ones that use the fixture `full_size` or the marker `takes_turns`. Any arguments go to pytest. It needs
what `.ci/run` needs, since a test that is skipped fails the run.
"""

import sys

import pytest

if __name__ == "__main__":
    sys.exit(pytest.main(["--full-size", "--fail-on-skip", *sys.argv[1:]]))
