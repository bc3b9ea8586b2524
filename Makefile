PYTHON ?= python$(file <.python-version)
BIN := .venv/bin
INSTALL_LOCKED := $(BIN)/pip install --quiet --require-hashes --no-deps --requirement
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
	scripts/test-on jazzy $(or $(PYTHON312),python3.12) $(TESTS)

.venv/.locked: requirements.lock .python-version
	@command -v $(PYTHON) >/dev/null || { echo "No $(PYTHON). Install it, or name it with PYTHON="; exit 1; }
	@$(PYTHON) scripts/check-toolchain
	@echo "Installing the locked dependencies into .venv (about a minute)"
	$(PYTHON) -m venv --clear .venv
	sed '/^pybullet=/,/[^\\]$$/d' requirements.lock | $(INSTALL_LOCKED) /dev/stdin
	@echo "Compiling PyBullet, which draws faster if it finds NumPy (some minutes, once)"
	$(INSTALL_LOCKED) requirements.lock --no-build-isolation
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
		--upgrade --python $(PYTHON) -o requirements.lock

clean:
	rm -rf .venv build dist *.egg-info lego_sorter/msg lego_sorter/srv lego_sorter/action lego_sorter/*.so
