PYTHON ?= $(shell for name in python3.11 python3; do $$name -c '' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py CMakeLists.txt package.xml \
	$(shell find msg srv action cmake launch pip_only scripts/run -type f -not -name '*.pyc')

.PHONY: install demo test lint check-install test-ubuntu lock clean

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

# The tests on the versions of Ubuntu 24.04, whose OpenCV has the contrib modules.
test-ubuntu: install
	$(BIN)/pip install --quiet --upgrade --no-deps --target build/ubuntu \
		numpy==1.26.4 scipy==1.11.4 scikit-learn==1.4.1.post1 opencv-contrib-python-headless==4.6.0.66 \
		matplotlib==3.6.3 contourpy==1.0.7 pillow==10.2.0 ruamel.yaml==0.17.21 jinja2==3.1.2 \
		joblib==1.3.2 threadpoolctl==3.1.0 rich==13.7.1 pandas==2.1.4 pytz \
		shapely==2.0.3
	PYTHONPATH=$(CURDIR)/build/ubuntu $(BIN)/pytest --numprocesses 2 --dist worksteal $(TESTS)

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
