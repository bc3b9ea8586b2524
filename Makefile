PYTHON ?= $(shell for name in python3.11 python3; do $$name -c '' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py CMakeLists.txt package.xml \
	$(shell find msg srv action cmake scripts launch pip_only -type f -not -name '*.pyc')

.PHONY: install demo test lint lock clean

install: .venv/.built

demo: install
	$(BIN)/lego-sorter sim

test: lint
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check . scripts/run
	$(BIN)/ruff format --check . scripts/run
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

.venv/.locked: requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --no-deps -r requirements.lock
	touch $@

.venv/.built: .venv/.locked $(BUILD_INPUTS)
	@echo "Building the ROS interfaces (about a minute)"
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --no-deps -e .
	$(BIN)/python -m compileall -q lego_sorter
	touch $@

# Needs uv. The lock also pins what the build needs, so that nothing unhashed is installed.
lock:
	$(PYTHON) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' \
	| uv pip compile --quiet pyproject.toml - --group dev --generate-hashes --no-header --no-annotate \
		--python-version 3.11 -o requirements.lock

clean:
	rm -rf .venv build dist *.egg-info lego_sorter/msg lego_sorter/srv lego_sorter/action lego_sorter/*.so
