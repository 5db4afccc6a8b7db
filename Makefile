PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Some machines pin OpenBLAS to an old kernel, which halves its rate for every program alike.
BENCH = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m
BENCHMARKS ?= suite memory slow two_players features throughput commands analysis hillclimb small_pictures pong threads

.PHONY: run install test test-slow test-slurm lint bench ablation rejax pictures results pins

run: install
	$(BIN)/rlrun env=puckworld agent=ddqn
	$(BIN)/rlrun plot

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

test-slow: $(VENV)/installed-dev
	$(BIN)/pytest -n auto -m slow

test-slurm: $(VENV)/installed-dev
	unshare --net $(BIN)/pytest -m slurm

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	for name in $(BENCHMARKS); do $(BENCH) benchmarks.$$name || exit; done

ablation: $(VENV)/installed-bench
	$(BENCH) benchmarks.suite ablation

# An optional second peer for `make bench`. It has its own environment, as it pins an old gymnax.
rejax:
	$(PYTHON) -m venv .venv-rejax
	.venv-rejax/bin/python -m pip install --quiet rejax==0.1.3 gymnax==0.0.9 jax==0.10.2 flax==0.12.8

pictures: $(VENV)/installed-bench
	$(BENCH) benchmarks.pictures

results: $(VENV)/installed-dev
	$(BENCH) benchmarks.results

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.14 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) --editable '.[dev,all]'
	PATH="$(abspath $(BIN)):$$PATH" $(INSTALL) --no-build-isolation box2d-py \
		|| echo "Box2D did not build: its tests will be skipped."
	touch $@

$(VENV)/installed-bench: $(VENV)/installed-dev
	$(INSTALL) --editable '.[bench]'
	# These pin an old Gymnasium or pygame, and work without.
	$(INSTALL) --no-deps flappy-bird-gymnasium gymnasium-2048 or-gymnasium popgym
	touch $@
