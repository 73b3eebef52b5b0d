PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint lock

run: $(READY)  ## Start everything and run the example jobs
	$(BIN)/owed dev examples/jobs.yaml

test: $(READY)  ## Run the tests, on real PostgreSQL and RabbitMQ
	$(BIN)/pytest -q

lint: $(READY)  ## Check style, types and import boundaries
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(READY)  ## Pin the dependencies again
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev pyproject.toml -o requirements.lock

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements.lock uv
	$(BIN)/uv pip install -q --python $(BIN)/python -r requirements.lock -e .
	touch $@
