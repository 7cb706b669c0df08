# Each target sets up the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
EXTENSION := editors/vscode
NODE_MODULES := $(EXTENSION)/node_modules/.package-lock.json
STYLUA := stylua --config-path editors/nvim/.stylua.toml editors/nvim plugin
EDITORS := .venv/editors

# First, since code-server starts no extension under another Node than its own.
export PATH := $(CURDIR)/$(EDITORS)/bin:$(PATH)

.PHONY: examples test lint format bench schema vsix editors lint-editors format-editors screenshots

# nvcc needs a host compiler, so without one the CUDA examples are left out.
examples: $(INSTALLED)
	$(BIN)/ptxbuild build $(if $(shell command -v g++),examples,examples/*.ll)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

# An editable install slows every start of Python, the peer's too, so this one is a plain install.
bench:
	$(PYTHON) -m venv .venv/bench
	.venv/bench/bin/pip install --quiet ".[cuda]"
	.venv/bench/bin/python -m benchmarks $(ONLY)

schema: $(INSTALLED)
	$(BIN)/python -m tools.settings_schema

vsix: $(NODE_MODULES)
	cd $(EXTENSION) && npm run package -- --out dist/ptxbuild.vsix

# The real editors for tests/editors, which also needs Chromium. This takes micromamba.
editors: $(EDITORS)/bin/nvim-0.11 $(NODE_MODULES)

lint-editors: editors
	cd $(EXTENSION) && npm run lint
	$(STYLUA) --check

format-editors: editors
	cd $(EXTENSION) && npm run format
	$(STYLUA)

screenshots: $(INSTALLED) editors
	$(BIN)/python -m tools.screenshots

$(EDITORS)/bin/nvim-0.11:
	micromamba create -qy -c conda-forge -p $(CURDIR)/$(EDITORS) nvim=0.12 code-server=4.114 stylua=2
	micromamba create -qy -c conda-forge -p $(CURDIR)/$(EDITORS)-oldest nvim=0.11
	ln -s $(CURDIR)/$(EDITORS)-oldest/bin/nvim $@

$(NODE_MODULES): $(EXTENSION)/package-lock.json
	cd $(EXTENSION) && npm ci --no-audit --no-fund

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[cuda,dev]"
	touch $@
