from contextlib import closing

import pytest
from support.gates import Desk


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path)) as opened:
        yield opened
