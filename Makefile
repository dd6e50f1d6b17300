PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP_INSTALL := $(BIN)/python -m pip install --only-binary :all: -c requirements/lock.txt

.PHONY: setup demo test lint

setup: $(INSTALLED)

# mmengine asks for the OpenCV that needs libGL. Where there is none, the headless one replaces it.
$(INSTALLED): setup.py $(wildcard requirements/*.txt)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) -e ".[tests]"
	$(BIN)/python -c "import cv2" || $(PIP_INSTALL) --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: setup
	$(BIN)/python -m mmground.demo

test: setup
	$(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
