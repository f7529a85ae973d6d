"""Ctrl-C during a rule ends the command, and is never stored as the rule's error."""

import signal

import pytest

from rightful.graph.sparql.lookups import expressions
from rightful.graph.sparql.lookups.patterns import Expression


def test_an_interrupt_inside_a_function_that_oxigraph_calls_is_raised(monkeypatch):
    def interrupted(self, position):
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(expressions.Functions, "_value", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            expressions.work_out(Expression("COALESCE(?a, 0)", ("?a",), (), text=""), {})
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
