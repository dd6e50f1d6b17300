PYTHON ?= python3
# Add the web page with: make setup EXTRAS=tests,app
EXTRAS ?= tests
BIN := .venv/bin
INSTALLED := .venv/.installed-$(EXTRAS)
PIP_INSTALL := $(BIN)/python -m pip install --only-binary :all: -c requirements/lock.txt

.PHONY: setup demo test lint

setup: $(INSTALLED)

# mmengine asks for the OpenCV that needs libGL. Where there is none, the headless one replaces it.
$(INSTALLED): setup.py $(wildcard requirements/*.txt)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) -e ".[$(EXTRAS)]"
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
