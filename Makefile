# Everything is installed under .venv, a conda-forge prefix with its own Python and SWI-Prolog.
PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
BOOT := build/bootstrap
CONDA := $(BOOT)/bin/python tools/conda_prefix.py "$(VENV)" python=3.12 pip "swi-prolog=9.2"
# pip compiles an ordinary install but not an editable one, and start-up counts.
COMPILE := "$(BIN)/python" -m compileall -q pysym asp prolog envs baselines
export PATH := $(BIN):$(PATH)

.PHONY: demo setup test lint clean

demo: .venv/.core
	$(COMPILE)
	"$(BIN)/python" -m pysym solve examples/review.lp

setup: .venv/.all
	$(COMPILE)

test: setup
	"$(BIN)/python" -m pytest -n 2 --dist worksteal

# mypy cannot follow setuptools' package-dir, so it checks a copy laid out as the wheel is.
lint: .venv/.all
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -Rp pysym tools build/typed && cp -Rp asp prolog envs baselines build/typed/pysym
	cd build/typed && "$(BIN)/mypy" --config-file ../../pyproject.toml --cache-dir ../mypy pysym tools

clean:
	rm -rf .venv build *.egg-info

$(BOOT)/.ready:
	$(PYTHON) -m venv $(BOOT)
	$(BOOT)/bin/python -m pip install --quiet "py-rattler>=0.15,<1"
	touch $@

.venv/.conda: | $(BOOT)/.ready
	$(CONDA)
	touch $@

.venv/.torch: .venv/.conda | $(BOOT)/.ready
	$(CONDA) pytorch-cpu
	touch $@

.venv/.core: pyproject.toml .venv/.conda
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

.venv/.all: pyproject.toml .venv/.torch
	"$(BIN)/python" -m pip install --quiet --editable ".[all,dev]"
	touch $@ .venv/.core
