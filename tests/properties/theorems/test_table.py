from properties.theorems import table


def test_the_page_is_current():
    assert table.PAGE.read_text("utf-8") == table.page(), "docs/algebra/axioms.md is stale. Run `make docs`."


def test_every_row_has_a_test_and_every_pattern_a_shape():
    rows = list(table.rows())
    assert [number for number, *_ in rows] == [f"A{n}" for n in range(1, 12)] + [f"T{n}" for n in range(1, 8)]
    assert {number for number, _, _ in table.tests()} == {number for number, *_ in rows}
    assert [pattern for _, _, matches, _ in rows for pattern, names in matches.items() if not names] == []
