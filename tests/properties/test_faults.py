"""The faults keep up with the product. The campaign shows that a model notices each."""

import pytest
from properties.evidence.machine import Evidence
from properties.faults import FAULTS, planted
from properties.histories import explore


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_can_still_be_planted(fault):
    with planted(fault):
        pass


def test_a_planted_fault_is_noticed():
    with planted("nothing is used up"), pytest.raises(AssertionError):
        explore(Evidence, 2, histories=10, steps=15, audited=False)
