SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)

.PHONY: install demo test test-faults fuzz lint

install: .venv/installed

# pip names its Python, so this replaces a .venv that is of another one, has lost it, or was left half made.
ifeq ($(findstring (python $(shell cat .python-version)),$(shell $(BIN)/python -m pip --version 2>/dev/null)),)
.PHONY: .venv/pyvenv.cfg
endif

.venv/pyvenv.cfg:
	@python=$$(sh scripts/find-python.sh) && "$$python" -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/insight demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

test-faults: install
	FAULTS=long $(BIN)/python -m pytest tests/faults --capture=no

# atheris has no build for Windows, so it is not among the development dependencies.
.venv/atheris: | install
	$(BIN)/python -m pip install --quiet --target $@ atheris

fuzz: .venv/atheris
	PYTHONPATH=$< $(BIN)/python -m tests.fuzz $(FUZZ)
	FUZZ_CORPUS=.fuzz $(BIN)/python -m pytest tests/fuzz -k corpus

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each plugin is checked inside its real framework, which gets an environment of its own.
PYTHON_FOR_ASTRBOT ?= python3.12
NONEBOT := .venv/hosts/nonebot/$(SCRIPTS)/python
ASTRBOT := .venv/hosts/astrbot/$(SCRIPTS)/python
PLUGIN_MYPY := $(BIN)/mypy --strict --config-file=

.PHONY: test-plugins test-nonebot test-astrbot

test-plugins: test-nonebot test-astrbot

.venv/hosts/nonebot/installed: tests/plugins/hosts/nonebot-constraints.txt | install
	$(BIN)/python -m venv $(@D)
	$(NONEBOT) -m pip install --quiet --constraint $< "nonebot2[fastapi]" ./plugins
	touch $@

.venv/hosts/astrbot/installed: tests/plugins/hosts/astrbot-constraints.txt | install
	$(PYTHON_FOR_ASTRBOT) -m venv $(@D)
	$(ASTRBOT) -m pip install --quiet --no-compile --constraint $< astrbot
	touch $@

test-nonebot: .venv/hosts/nonebot/installed
	$(NONEBOT) -m pip install --quiet --no-deps --force-reinstall ./plugins
	$(PLUGIN_MYPY) --cache-dir $(<D)/mypy --python-executable $(NONEBOT) plugins/nonebot_plugin_group_insight
	NONEBOT_PYTHON=$(NONEBOT) $(BIN)/python -m pytest tests/plugins/test_hosts.py -k nonebot

# AstrBot's decorators and base class carry no types.
test-astrbot: .venv/hosts/astrbot/installed
	$(PLUGIN_MYPY) --cache-dir $(<D)/mypy --python-executable $(ASTRBOT) --python-version 3.12 \
		--follow-untyped-imports --allow-untyped-decorators --untyped-calls-exclude astrbot \
		plugins/astrbot_plugin_group_insight
	ASTRBOT_PYTHON=$(ASTRBOT) $(BIN)/python -m pytest tests/plugins/test_hosts.py -k astrbot

# One reply through a real model. llama.cpp comes from conda-forge, and the model from Hugging Face.
REAL := .venv/real-model
LLAMA_CPP := $(REAL)/llama.cpp/bin
SMALL_MODEL := HuggingFaceTB/SmolLM2-135M-Instruct --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac

.PHONY: test-real-model

$(LLAMA_CPP)/llama-server: | install
	micromamba create --quiet --yes --prefix $(abspath $(REAL))/llama.cpp --channel conda-forge 'llama.cpp=9222=cpu*'

# The development environment holds its dependencies.
$(REAL)/libraries/gguf: | install
	$(BIN)/python -m pip install --quiet --no-deps --target $(@D) gguf==0.19.0

$(REAL)/small.gguf: tests/real_model/to_gguf.py | $(REAL)/libraries/gguf $(LLAMA_CPP)/llama-server
	PYTHONPATH=$(REAL)/libraries $(BIN)/python $< $(SMALL_MODEL) $@.bf16
	$(LLAMA_CPP)/llama-quantize $@.bf16 $@.partial Q8_0 >$@.log 2>&1 || { cat $@.log; false; }
	rm $@.bf16
	mv $@.partial $@

test-real-model: $(REAL)/small.gguf
	LLAMA_SERVER=$(LLAMA_CPP)/llama-server REAL_MODEL=$(REAL)/small.gguf $(BIN)/python -m pytest tests/real_model
