PYTHON ?= python3
COMBI_DATA ?= ../shared/data
QUICK ?=
PRODUCTS := noisycc encsel satclr dplastar
PACKAGES := combicore $(PRODUCTS)

BIN := $(CURDIR)/.venv/bin
PYTEST := $(BIN)/pytest -q -n 2 --dist loadgroup
INSTALL := $(PYTHON) tools/environment.py
folder = $(if $(filter combicore,$1),shared,packages)/$1
export COMBI_DATA QUICK

.PHONY: help setup demo test lint build bench
.NOTPARALLEL:

help:
	@echo "make demo    run each package's main job on a small example"
	@echo "make test    run the tests"
	@echo "make lint    run ruff and mypy"
	@echo "make build   write wheels and source archives to dist/"
	@echo "make bench   run the benchmarks (QUICK=1: short form; ONLY='a b': named sections)"
	@echo "make setup   only fill .venv, with every package and extra"
	@echo "For one package: demo-, test-, build- or bench-<package>, of $(PRODUCTS)"

setup:
	@$(INSTALL) --tools dev bench --all-extras $(PACKAGES)

demo: $(PRODUCTS:%=demo-%)
build: $(PACKAGES:%=build-%)
bench: $(PACKAGES:%=bench-%)

test:
	@$(INSTALL) --tools dev bench --extra test $(PACKAGES)
	$(PYTEST) --ignore tests/test_fuzzing.py
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/build/checked-kernels $(PYTEST) tests/test_fuzzing.py

lint:
	@$(INSTALL) --tools dev bench --extra test $(PACKAGES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo-%:
	@$(INSTALL) --extra demo $*
	PATH="$(BIN):$$PATH" sh packages/$*/examples/demo.sh

test-%:
	@$(INSTALL) --tools dev --extra test $*
	$(BIN)/pytest -q $(call folder,$*)/tests

build-%:
	@$(INSTALL) --tools dev
	$(BIN)/python -m build --no-isolation --sdist --wheel --outdir dist $(call folder,$*)

# A product's wheel installs only beside combicore's.
$(PRODUCTS:%=build-%): build-combicore

bench-%:
	@$(INSTALL) --tools bench --extra bench $*
	PATH="$(BIN):$$PATH" PYTHONPATH=tools $(BIN)/python -m benchkit $* $(ONLY)
