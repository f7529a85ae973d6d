import gc

import pytest

from rightful.core.garbage import collection_paused


def test_the_collector_resumes_after_the_outermost_pause_even_if_that_fails():
    with pytest.raises(ZeroDivisionError), collection_paused():
        with collection_paused():
            pass
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()


def test_a_collector_that_the_program_has_turned_off_stays_off():
    gc.disable()
    try:
        with collection_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()
