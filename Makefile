PYTHON ?= python3
BIN := .venv/bin
MYPY_REPORT := .venv/mypy-report.txt

.PHONY: demo test lint quick-lint bench reference docs generate trust

# The demo has an environment of its own, with only the packages that it imports. It runs once, so pip compiles none.
demo: .venv-demo/.ready
	@PYTHONPATH=src .venv-demo/bin/python -m rightful demo
	@echo 'To get the command `rightful`, run `pip install .` here.'

.venv-demo/.ready: pyproject.toml tools/demo_requirements.py
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python tools/demo_requirements.py > .venv-demo/requirements.txt
	.venv-demo/bin/pip install --quiet --no-compile --disable-pip-version-check --requirement .venv-demo/requirements.txt
	touch $@

# With PYTHONDONTWRITEBYTECODE set, every process that a test starts would compile the source again.
# mypy uses one core, so it runs beside the tests. Its report follows theirs, and a failure of either fails the target.
test: quick-lint
	$(BIN)/python -m compileall -q src
	$(BIN)/mypy > $(MYPY_REPORT) 2>&1 & mypy=$$!; \
	trap 'kill $$mypy 2>/dev/null; exit 130' INT TERM; \
	$(BIN)/pytest -n auto --dist worksteal $(PYTEST_ARGS); tests=$$?; \
	wait $$mypy; types=$$?; \
	sed 's/^/mypy: /' $(MYPY_REPORT); \
	[ $$tests = 0 ] && [ $$types = 0 ]

lint: quick-lint
	$(BIN)/mypy

quick-lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

bench: .venv/.ready
	$(BIN)/python benchmarks/chain.py
	$(BIN)/python benchmarks/inputs.py
	$(BIN)/python benchmarks/forms.py
	$(BIN)/python benchmarks/timers.py
	$(BIN)/python benchmarks/lineage.py
	$(BIN)/python benchmarks/resolver.py
	$(BIN)/python benchmarks/memory.py
	PYTHONPATH=benchmarks $(BIN)/python -m evaluations
	PYTHONPATH=benchmarks $(BIN)/python -m experiments
	$(BIN)/python benchmarks/recall.py
	$(BIN)/python benchmarks/mcp_tools.py
	$(BIN)/python benchmarks/gate.py
	$(BIN)/python benchmarks/retention.py
	$(BIN)/python benchmarks/spans.py
	$(BIN)/python benchmarks/budgets.py
	$(BIN)/python benchmarks/sandbox.py
	$(BIN)/python benchmarks/frameworks.py
	$(BIN)/python benchmarks/ask.py
	$(BIN)/python benchmarks/validation.py
	$(BIN)/python benchmarks/load.py
	$(BIN)/python benchmarks/server.py
	PYTHONPATH=tests $(BIN)/python benchmarks/live.py
	$(BIN)/python benchmarks/workers.py
	$(BIN)/python benchmarks/database.py
	$(BIN)/python benchmarks/queries.py
	$(BIN)/python benchmarks/first_question.py
	$(BIN)/python benchmarks/growth.py

trust: .venv/.ready
	set -e; for campaign in tests/campaigns/*.py; do PYTHONPATH=tests $(BIN)/python $$campaign; done

generate: .venv/.ready
	$(BIN)/python tools/generate_records.py

reference: .venv/.ready
	$(BIN)/python tests/properties/theorems/table.py
	$(BIN)/python tools/reference.py
	$(BIN)/python tools/api_reference.py

docs: reference .venv/.docs-ready
	$(BIN)/python tools/stage_site.py
	$(BIN)/zensical build --clean --strict
	@echo 'To read it at http://127.0.0.1:8000, run: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build/site'

.venv/.docs-ready: .venv/.ready
	$(BIN)/pip install --quiet --editable '.[docs]'
	touch $@

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
