"""The lattices, and the source's tables. Expected values are the source's, or worked out here."""

import math
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rightful.connectors.roles import Role
from rightful.harness.audit.report import audit_setup
from rightful.harness.audit.restrictions import TIGHT
from rightful.harness.cardinality import cardinality
from rightful.harness.conversation.scopes import EVERYTHING, NOTHING, ScopedMessage, sent_by, tagged
from rightful.harness.grades import COUPLINGS, INTERFACES, SURFACES, DifficultyScale, Grade, can_model
from rightful.harness.protocol import PROTOCOL, Break, find_breaks
from rightful.harness.setups import Agent, Setup
from rightful.harness.tools import EFFECTS, Sandbox, Tool, capability, unknown

GRADES = [Grade(w, d) for w, d in product(COUPLINGS, SURFACES)]
LOG = [ScopedMessage(role, "", 1, frozenset(tags)) for role in Role for tags in ("", "a", "b", "ab")]
SCOPES = st.recursive(
    st.sampled_from([*map(sent_by, Role), tagged("a"), tagged("b")]),
    lambda inner: inner.map(lambda s: ~s) | st.builds(lambda s, t: s | t, inner, inner),
    max_leaves=4,
)
REACH = st.sampled_from(["none", "workspace", "anywhere"])
BOXES = st.builds(
    lambda n, r, w, limits: Sandbox(network=n, reads=r, writes=w, limits=limits),
    st.booleans(),
    REACH,
    REACH,
    st.booleans(),
)
SCALES = st.lists(st.integers(0, 1000), min_size=5, max_size=5).map(lambda values: tuple(sorted(values)))


def tool(effects, code=False, **more):
    return Tool("t", capability(effects, code, "declared", ""), **more)


TOOLS = st.builds(tool, st.sets(st.sampled_from(EFFECTS)), st.booleans())


def alone(*tools):
    return audit_setup(Setup({"a": Agent("a", tools)}))


def pair(values, **more):
    reader = (tool(["read"]),)
    return Setup({"a": Agent("a", reader, delegates={"b": values}, **more), "b": Agent("b", reader, **more)})


@given(SCOPES, SCOPES, SCOPES, st.integers(0, len(LOG)))
def test_scopes_are_a_boolean_lattice_of_monotone_filters(s, t, u, cut):
    laws = [
        (s & (t | u), s & t | s & u),
        (s | t & u, (s | t) & (s | u)),
        (s | s & t, s),
        (s | ~s, EVERYTHING),
        (s & ~s, NOTHING),
        (s.boundary(t), ~(s | t)),
    ]
    assert all(left(LOG) == right(LOG) for left, right in laws)
    assert s(LOG)[: len(s(LOG[:cut]))] == s(LOG[:cut])


def test_join_is_the_least_upper_bound():
    for a, b in product(GRADES, repeat=2):
        assert (a <= b) == (
            COUPLINGS.index(a.coupling) <= COUPLINGS.index(b.coupling)
            and SURFACES.index(a.surface) <= SURFACES.index(b.surface)
        )
        assert a | b == b | a and a | a == a
        assert all((a | b) | c == a | (b | c) and (a | b <= c) == (a <= c and b <= c) for c in GRADES)
    assert not Grade("broad", "specified") <= Grade("sealed", "trained")
    assert not Grade("sealed", "trained") <= Grade("broad", "specified")


@given(SCALES, SCALES, st.sampled_from(GRADES), st.sampled_from(GRADES))
def test_chi_is_monotone_and_supermodular_on_any_scale(inputs, bits, a, b):
    chi = DifficultyScale(inputs, bits).chi
    meet = Grade(min(a.coupling, b.coupling, key=COUPLINGS.index), min(a.surface, b.surface, key=SURFACES.index))
    assert chi(meet) <= chi(a) <= chi(a | b)
    assert chi(a | b) + chi(meet) >= chi(a) + chi(b)


def test_every_role_can_model_the_executor_and_only_the_principal_itself():
    assert INTERFACES == ("executor", "harness", "inferencer", "principal")
    assert all(can_model(role, Role.EXECUTOR) for role in Role)
    assert [role for role in Role if can_model(role, Role.PRINCIPAL)] == [Role.PRINCIPAL]


@given(st.lists(TOOLS, max_size=4), TOOLS, BOXES)
def test_a_smaller_configuration_or_a_sandbox_never_raises_a_grade(some, one, box):
    boxed = replace(one, sandbox=box)
    assert alone(*some).grade <= alone(*some, boxed).grade <= alone(*some, one).grade
    assert alone(*some, replace(one, mode="deny")).grade == alone(*some).grade
    assert boxed.sandboxed.level <= one.capability.level
    assert boxed.sandboxed.runs_code == one.capability.runs_code


def test_free_text_that_leads_to_writes_can_break_the_invariant():
    def chain(values):
        agents = [Agent("a", delegates={"b": values}), Agent("b", delegates={"c": 2}), Agent("c", (tool(["write"]),))]
        return audit_setup(Setup({each.name: each for each in agents}))

    assert [each.invariant for each in (chain(None), chain(2), audit_setup(pair(None)))] == [
        "can-break",
        "can-drift",
        "holds",
    ]
    assert [each.subject for each in chain(None).findings if each.severity == "error"] == ["a → b"]


def test_rules_cannot_keep_pace_with_a_tool_that_starts_processes():
    assert not alone(tool(["spawn"])).convergent


@pytest.mark.parametrize(
    ("code", "effects", "invariant"),
    [
        (False, ["read"], "holds"),
        (False, ["read", "write"], "can-drift"),
        (True, ["read"], "holds"),
        (True, ["read", "write"], "can-break"),
    ],
)
def test_proposition_9_7(code, effects, invariant):
    assert alone(tool(effects, code)).invariant == invariant


def test_proposition_8_13():
    shell, loose = ["read", "write"], Sandbox(writes="workspace")
    rows = [
        alone(tool(shell)),
        alone(tool(shell, True)),
        *(alone(tool(shell, True, sandbox=b)) for b in (TIGHT, loose)),
    ]
    found = [(each.tools[0].dynamics.decoupled, each.convergent) for each in rows]
    found += [
        (each.delegations[0].dynamics.decoupled, each.convergent) for each in map(audit_setup, (pair(None), pair(3)))
    ]
    assert found == [("no", True), ("yes", False), ("partly", True), ("partly", False), ("yes", False), ("no", True)]


def test_the_test_runner_of_definition_9_14():
    runner = tool(["read", "write"], True, sandbox=TIGHT, needs=2)
    (row,) = (found := alone(runner)).tools
    assert (row.level, row.sandboxed_level, row.trust_surface, found.trust_surface) == (4, 3, 1, 1)
    assert (row.channel, found.invariant) == ("computation", "holds")
    assert alone(replace(runner, needs=None)).trust_surface is None
    assert audit_setup(Setup({"a": Agent("a", (runner,))}), {"t": 3}).trust_surface == 0


def test_a_server_is_used_at_the_level_of_its_tools():
    setup = Setup({"a": Agent("a", (Tool("mcp__db__*", unknown("")),))})
    assert audit_setup(setup, {"mcp__db__put": 3, "mcp__db__get": 2, "Bash": 8}).trust_surface == 8 - 3


def test_a_shell_spans_all_levels_and_stops_at_2_when_read_only_and_offline():
    shell = Tool("sh", unknown(""))
    assert (alone(shell).level, alone(shell).transitions) == (8, ["mutation", "amplification", "escape"])
    assert alone(replace(shell, sandbox=Sandbox(network=False, writes="none"))).level == 2
    assert alone(replace(shell, sandbox=Sandbox(writes="none", limits=True))).invariant == "can-break"
    assert alone(shell).tools[0].writes is None


def test_proposition_8_17_and_its_funnel():
    """100 turns each, and 32 bits a choice."""
    assert pair(None).chains() == {"b": 3200, "a": 3200 + 100 * 100 * 32}
    assert pair(None, window=400_000).chains()["a"] == 6400 + 4 * 100 * 100 * 32
    assert pair(3).chains()["a"] == pytest.approx(3200 + 100 * math.log2(3))
    assert pair(3).chains(funnels=False) == pair(None).chains()
    assert [(audit_setup(each).level, audit_setup(each).transitions) for each in (pair(None), pair(3))] == [
        (4, ["amplification"]),
        (2, []),
    ]
    assert [each.interface.surface for each in audit_setup(pair(3)).agents] == ["trained", "specified"]


def test_restrictions_come_in_order_of_what_they_save():
    """(open, trained) is 10,000 × 32 bits, (broad, trained) 1,000 × 32, and (pinhole, trained) 10 × 32."""
    shell, fetch = replace(tool(EFFECTS, True), name="sh"), replace(tool(["network"]), name="fetch")
    steps = [(each.sandbox, each.deny, each.saves) for each in alone(shell, fetch).restrictions]
    assert steps == [(["sh"], [], 320_000 - 32_000), ([], ["fetch"], 32_000 - 320)]


def closed(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


BIT = {"type": "boolean"}


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"enum": ["a", "b", "a"]}, 2),
        ({"type": ["boolean", "null"]}, 3),
        ({"type": "integer", "minimum": 0.5, "exclusiveMaximum": 10}, 9),
        (closed("a", a=BIT, b={"const": 1}, c=BIT), 2 * 2 * 3),
        ({"type": "array", "items": BIT, "minItems": 1, "maxItems": 3}, 2 + 4 + 8),
        ({"type": "array", "prefixItems": [BIT, BIT], "items": False}, 1 + 2 + 4),
        ({"anyOf": [BIT, {"$ref": "#/$defs/x"}], "$defs": {"x": {"enum": [1, 2, 3]}}}, 5),
        ({"allOf": [{"type": "string"}, {"enum": ["a"]}]}, 1),
        ({"type": "string", "maxLength": 1}, 1 + 0x110000),
        ({"type": "object", "properties": {"a": BIT}}, None),
        ({"properties": {"a": BIT}, "additionalProperties": False}, None),
        (closed(why={"type": "string"}), None),
        ({"$ref": "#/$defs/x", "$defs": {"x": closed(next={"$ref": "#/$defs/x"})}}, None),
        ({"type": "number", "minimum": 0, "maximum": 1}, None),
        ({"$ref": "other.json"}, None),
    ],
)
def test_cardinality(schema, values):
    assert cardinality(schema) == values


def test_the_protocol_has_four_whole_paths_and_all_go_through_the_harness():
    def paths(state):
        moves = [(move, after) for (before, move), (_, _, after) in PROTOCOL.items() if before == state]
        return [[move, *rest] for move, after in moves for rest in paths(after)] or [[]]

    assert sorted(map(" ".join, paths("none"))) == [
        "propose allow execute result tool-result",
        "propose ask grant execute result tool-result",
        "propose ask refuse permission-denied",
        "propose deny permission-denied",
    ]
    assert all(Role.HARNESS in ends[:2] for ends in PROTOCOL.values())
    assert {move for (_, move), ends in PROTOCOL.items() if Role.PRINCIPAL in ends[:2]} == {"ask", "grant", "refuse"}
    found = list(find_breaks(("c", move) for move in ("propose", "ask", "execute")))
    assert found == [Break("c", "asked", "execute"), Break("c", "asked", None)]
