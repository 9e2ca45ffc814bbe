PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CABENCH := $(BIN)/cabench
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# CAX needs Python 3.12; without one, the benchmark leaves it out.
CAX_PYTHON ?= $(shell python3.12 -c 'print("python3.12")' 2>/dev/null)
SWEEPS := classic horizons capacity samples widths boundaries life noise limits transfer rollouts \
	asynchrony unseen_line unseen_life standard

.DEFAULT_GOAL := help
.PHONY: help run ui report test test-cluster lint bench classes publish $(SWEEPS)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z_-]+:.*## /{printf "  %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
	@echo
	@echo '  Times are for two cores. A suite resumes, and ends with report/SUITE/index.html.'
	@echo '  ARGS adds overrides or options: make classic ARGS="model=tree,mlp seed=0,1,2"'

run: $(VENV)/.base ## Run the quick suite and write report/index.html: 288 runs, 1 min
	@$(CABENCH) run suite=quick $(ARGS); $(call then_report,report)
	@echo 'That was 8 rules of 88. The results for all 88 are published: $(CABENCH) report --published'

ui: $(VENV)/.base ## Open MLflow's UI on the runs
	@$(CABENCH) ui $(ARGS)

report: $(VENV)/.base ## Write report/index.html for the experiment last written
	@$(CABENCH) report $(ARGS)

classic: ## The 88 rules, three tasks and twelve learners: 3,168 runs, 6 min
horizons: ## The 88 rules, 1 to 15 steps ahead: 5,280 runs, 16 min
capacity: ## Where each learner overfits: 224 runs, 2 min
samples: ## Learning curves from 100 to 20,000 examples: 320 runs, 3 min
widths: ## Lattices of 7 to 127 cells: 480 runs, 3 min
boundaries: ## The four boundaries: 512 runs, 3 min
life: ## Eight Life-like rules over horizons: 128 runs, 1 min
noise: ## How much noise makes a simple rule hard: 256 runs, 2 min
transfer: ## Tests at other densities and widths: 768 runs, 1 min
rollouts: ## One step repeated, beside the horizon learned directly: 864 runs, 1 min
asynchrony: ## How the update rate changes what can be predicted: 1,320 runs, 2 min
standard: ## The standard benchmark: 250 runs for each learner of ARGS="model=..."
unseen_line: $(VENV)/.deep ## Unseen rules on a ring, beside published models (installs PyTorch): 72 runs, 3 min
unseen_life: $(VENV)/.deep ## Unseen Life-like rules, likewise: 33 runs, 4 min
limits: $(VENV)/.deep ## Structured learners beside classical ones (installs PyTorch): 192 runs, 5 min

$(SWEEPS): $(VENV)/.base
	@$(CABENCH) run suite=$@ $(ARGS); $(call then_report,report/$@,$@)

classes: $(VENV)/.base ## Evaluate the class estimator on the 88 families
	@$(CABENCH) classes $(ARGS)

publish: $(VENV)/.deep ## Run the published suites, or SUITES="classic ...", into the package: hours
	$(BIN)/python -m cabench.study.publishing $(SUITES) $(ARGS)

# More workers than two cores, since many tests wait for a disk or a server.
test: $(VENV)/.dev ## Run the tests
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

test-cluster: $(VENV)/.dev ## Run a sweep through Slurm, PostgreSQL and an MLflow server on loopback
	$(BIN)/pytest -m cluster tests/cluster $(ARGS)

lint: $(VENV)/.dev ## Check style, types and the layering of packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev $(if $(CAX_PYTHON),.venv-cax/.ready) ## Time cabench beside the plain stack, NumPy and CAX: 45 min
	@$(if $(CAX_PYTHON),.venv-cax/bin,$(BIN))/python -m benchmarks.simulation; status=$$?; \
	$(BIN)/python -m benchmarks.simulation_updates || status=1; \
	$(BIN)/python -m benchmarks.sweeps $(ARGS) && exit $$status

# A sweep with failed runs (status 1) still gets its report, which shows them.
typed = $(patsubst $(1)=%,%,$(filter $(1)=%,$(ARGS)))
define then_report
status=$$?; [ $$status -le 1 ] || exit $$status; \
$(CABENCH) report --output $(1) --experiment $(or $(call typed,experiment),$(2),quick) \
$(addprefix --tracking-uri ,$(call typed,tracking.uri)) && exit $$status
endef

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or \
	sys.exit("cabench needs Python 3.11 to 3.13; name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.dev: EXTRAS = dev,cluster
$(VENV)/.deep: EXTRAS = deep
$(VENV)/.base $(VENV)/.dev $(VENV)/.deep: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into $(VENV); the first time takes a few minutes.'
	@$(PIP) --editable '.$(if $(EXTRAS),[$(EXTRAS)])'
	@touch $@ $(VENV)/.base

.venv-cax/.ready: benchmarks/cax-requirements.txt
	$(CAX_PYTHON) -m venv .venv-cax
	.venv-cax/bin/python -m pip install --quiet --requirement $<
	@touch $@
