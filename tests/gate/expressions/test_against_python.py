"""Generated rules on generated JSON: where a rule gives an answer, it is Python's."""

import ast
import re
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from rightful.gate.expressions import Expression, from_json

# Each capital letter stands for an expression: a Boolean, a Number, a Text, a List of numbers, a Set or an Object.
FORMS = {
    "B": "d['b']; True; d['n'] > 0; N < N; N <= N < N; N == N; N != N; T == T; T < T; L == L; L != L; L <= L; S <= S;"
    " S == S; O == O; O != O; N in L; N not in S; T in O; T in d['t']; B and B; B or B; not B; B == B; N is None;"
    " (N, T) < (N, T); T.startswith(T); S.isdisjoint(L); all(x < N for x in L); any(x == N for x in L if B);"
    " any(x > y for x, y in zip(L, L)); all(k < T or v > N for k, v in O.items()); [L, L] == [L, L]",
    "N": "d['n']; d['m']; 2; 0.1; N + N; N - N; N * N; N / N; N // N; N % N; -N; abs(N); round(N); round(N, 1);"
    " len(L); len(T); len(S); len(O); sum(L); min(L); max(N, N); L[0]; L[-1]; L.count(N); L.index(N); T.find(T);"
    " O[T]; O.get(T, N); sum(O.values()); N if B else N",
    "T": "d['t']; d['u']; 'a'; T + T; T.upper(); T.strip(T); T[1:]; T.replace(T, T); T.join(T.split('a')); max(T, T)",
    "L": "d['l']; d['k']; [N, N]; L + L; L[1:]; L[::-1]; sorted(L); sorted(S); [x * N for x in L if x != N];"
    " [x + y for x in L for y in L]",
    "S": "set(d['l']); {2}; set(L); {N, N}; S | S; S & S; S - S; S ^ S; S.union(L); {x for x in L}",
    "O": "d['o']; d['p']; {T: N}; {k: v + N for k, v in O.items()}",
}
_SLOT = re.compile(r"\b[BNTLSO]\b")


def generate(random, kind, depth):
    """Write an expression of a kind, with now and then a part of the wrong kind."""
    if random.random() < 0.02:
        kind = random.choice("BNTLSO")
    forms = FORMS[kind].split("; ")
    if depth == 0 or (depth < 3 and random.random() < 0.3):
        forms = [form for form in forms if not _SLOT.search(form)]
    return _SLOT.sub(lambda slot: f"({generate(random, slot[0], depth - 1)})", random.choice(forms))


class ExactNumbers(ast.NodeTransformer):
    """Makes Python's floats and its division exact."""

    def visit_Constant(self, node):
        if isinstance(node.value, float):
            return ast.parse(f"Fraction('{node.value}')", mode="eval").body
        return node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            return ast.Call(ast.Name("Fraction", ast.Load()), [node.left, node.right], [])
        return node


def exact(value):
    if isinstance(value, dict):
        return {key: exact(member) for key, member in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    return Fraction(repr(value)) if isinstance(value, float) else value


def in_python(rule, data):
    tree = ast.fix_missing_locations(ExactNumbers().visit(ast.parse(rule, mode="eval")))
    return eval(compile(tree, "rule", "eval"), {"d": exact(data), "Fraction": Fraction})


NUMBERS = st.sampled_from([0, 1, 2, -1, 3, 0.1, 0.2, 0.3, 2.0, -2.5])
TEXTS = st.text("ab1", max_size=2)
LISTS = st.lists(NUMBERS, max_size=3)
OBJECTS = st.dictionaries(TEXTS, NUMBERS, max_size=3)
SCALARS = st.none() | st.booleans() | NUMBERS | TEXTS
ANYTHING = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(TEXTS, SCALARS, max_size=2)
MEMBERS = {"b": st.booleans(), "n": NUMBERS, "m": NUMBERS, "t": TEXTS, "u": TEXTS}
MEMBERS |= {"l": LISTS, "k": LISTS, "o": OBJECTS, "p": OBJECTS}
CHANGES = st.dictionaries(st.sampled_from(list(MEMBERS)), ANYTHING, max_size=1)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")  # Python warns of `2 is None`.
def test_a_rule_gives_the_answer_of_python_or_none():
    answers = Counter()

    @seed(18)
    @settings(max_examples=80, deadline=None, database=None)
    @given(st.integers(0, 2**32), st.fixed_dictionaries(MEMBERS), st.fixed_dictionaries(MEMBERS), CHANGES)
    def compare(rule_seed, data, other, changes):
        random = Random(f"{rule_seed} {data}")
        data = data | changes
        for _ in range(10):
            rule = Expression(generate(random, "B", depth=3))
            evaluation = rule.test({"d": from_json(data)})
            answers[evaluation.value] += 1
            assert "cannot work with" not in (evaluation.problem or "")
            if evaluation.problem:
                continue
            assert in_python(rule, data) is evaluation.value, rule
            assert Expression(rule.canonical).test({"d": from_json(data)}).trace() == evaluation.trace()

            # An approval must not survive a change that alters the answer.
            key = random.choice(list(other))
            again = rule.test({"d": from_json(data | {key: other[key]})})
            if again.value is not evaluation.value and not again.problem:
                assert again.readings() != evaluation.readings(), rule

    compare()
    assert min(answers[True], answers[False]) > answers.total() / 5
    assert answers[None] > answers.total() / 20
