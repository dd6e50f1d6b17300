#!/usr/bin/env bash
# Builds the wheel and, outside the checkout, trains a config that inherits ours and grounds with it.
set -euo pipefail
python=$PWD/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git ls-files -z | tar -c --null -T - | tar -x --one-top-level="$scratch/source"
"$python" -m pip wheel -q --no-deps -w "$scratch" "$scratch/source"
"$python" -m pip install -q --no-deps --target "$scratch/site" "$scratch"/mmground-*.whl
rm -r "$scratch/source"

cd "$scratch"
export PYTHONPATH=$scratch/site MMGROUND_CACHE=$scratch/cache
"$python" - <<'PYTHON'
from pathlib import Path

import mmground
from mmground.demo.generate import generate

assert Path(mmground.__file__).is_relative_to(Path.cwd().resolve()), mmground.__file__
generate(Path("data"), {"train": 4, "val": 2})
PYTHON
echo '_base_ = ["mmground::stpro/trg_generated.py"]
train_cfg = dict(phases=dict(trm=dict(epochs=1), srm=dict(epochs=1)))' >mine.py
site/bin/mmground train mine.py --data-root data --work-dir run
site/bin/mmground ground data/videos/val_0000.mp4 "The man in red waves a flag." \
  --checkpoint run/epoch_2.pth --render out.mp4 | grep -q '"pred_tube": {'
echo "The wheel works."
