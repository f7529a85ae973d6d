"""The marker `takes_turns`, which thins a test's cases in `make test`. `make trust` runs them all.

With `@pytest.mark.takes_turns("store")`, each combination of a test's other parameters runs with one store, and not
with each. The stores take turns through the file, so that all are still met. A test with no other parameter runs once.
"""

from collections import Counter, defaultdict

MARKER = "takes_turns"


def in_turn(items):
    """Return the tests to run, in their order. Every worker makes the same choice."""
    alike = defaultdict(list)
    for item in items:
        if marker := item.get_closest_marker(MARKER):
            (name,) = marker.args
            others = repr([value for key, value in item.callspec.params.items() if key != name])
            alike[item.path, name, item.originalname, others].append(item)

    turns = Counter()
    left_out = set()
    for (path, name, *_), cases in alike.items():
        chosen = cases[turns[path, name] % len(cases)]
        turns[path, name] += 1
        left_out.update(case for case in cases if case is not chosen)
    return [item for item in items if item not in left_out]
