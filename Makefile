PYTHON ?= $(shell for name in python3.11 python3; do $$name -c '' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py CMakeLists.txt package.xml \
	$(shell find msg srv action cmake launch pip_only scripts/run -type f -not -name '*.pyc')

.PHONY: install demo test lint check-install test-humble test-jazzy lock clean

install: .venv/.built

demo: install
	$(BIN)/lego-sorter sim

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check . scripts/run scripts/check-toolchain
	$(BIN)/ruff format --check . scripts/run scripts/check-toolchain
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check-install:
	scripts/check-install $(PYTHON)

test-humble:
	scripts/test-on humble $(or $(PYTHON310),python3.10) $(TESTS)

test-jazzy:
	scripts/test-on jazzy $(PYTHON) $(TESTS)

.venv/.locked: requirements.lock
	@$(PYTHON) scripts/check-toolchain
	@echo "Installing the locked dependencies into .venv (about a minute)"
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
