PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PEERS := .venv-bench/.ready

.PHONY: run test browser screenshots soak chaos lint lock bench bench-all bench-peers bench-lock

run: $(READY)  ## Start everything and run the example jobs
	$(BIN)/owed dev examples/jobs.yaml

test: $(READY) browser  ## Run the tests, on real PostgreSQL and RabbitMQ
	$(BIN)/pytest -q -n 3 --dist loadfile

chaos: $(READY)  ## Inject FAULTS real faults, drawn from SEED, under load, and print the tally
	nice $(BIN)/python -m tests.faults.chaos --faults $(or $(FAULTS),500) --seed $(or $(SEED),1)

soak: $(READY)  ## Simulate 10,000 seeds of faults against the ledger's decisions
	nice $(BIN)/python -m tests.simulation --seeds 10000

browser: $(READY)  ## Install a Chromium for the console's tests, unless there is one
	@if $(BIN)/python -m tests.web.chromium; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium; \
	else $(BIN)/playwright install chromium; fi

screenshots: $(READY) browser  ## Remake the pictures in docs/images
	$(BIN)/python -m tests.web.screenshots

lint: $(READY)  ## Check style, types and import boundaries
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(READY)  ## Pin the dependencies again
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev pyproject.toml -o requirements.lock

bench: $(READY) $(PEERS)  ## Time Owed beside PgQueuer, APScheduler and DBOS
	$(BIN)/python -m benchmarks.burst

bench-all: bench  ## That, and every other benchmark
	$(BIN)/python -m benchmarks all

bench-peers: $(PEERS)  ## Install the peers, in an environment of their own

bench-lock: $(READY)  ## Pin the peers again
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate benchmarks/peers.in -o benchmarks/peers.lock

$(PEERS): benchmarks/peers.lock | $(READY)
	$(BIN)/uv venv -q --allow-existing --python $(BIN)/python .venv-bench
	$(BIN)/uv pip sync -q --python .venv-bench/bin/python benchmarks/peers.lock
	touch $@

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements.lock uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@
