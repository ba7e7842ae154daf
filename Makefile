PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := runs/make-demo

.PHONY: demo test lint

# Trains on generated audio, exports, classifies files, then listens if there is a microphone.
demo: $(VENV)/installed
	rm -rf $(DEMO)
	$(BIN)/python -m train.corpora.synthetic $(DEMO)/corpus
	$(BIN)/python -m train.all --data $(DEMO)/corpus/train.csv --max-steps 100 --out $(DEMO)/run
	$(BIN)/python -m export.onnx $(DEMO)/run
	$(BIN)/python -m edge classify $(DEMO)/corpus/test.csv --model $(DEMO)/run/bundle
	@echo "Those scenes are synthetic. Next, the starter model listens to your room for 15 s."
	@$(BIN)/python -m edge listen --duration 15 --no-history || echo "So the live part is skipped."

test: $(VENV)/installed
	$(BIN)/python -m pytest

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
