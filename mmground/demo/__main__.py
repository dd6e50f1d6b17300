"""``python -m mmground.demo [FOLDER]``: draw a data set, train STPro on it, and show a result."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from mmground.apis.runs import evaluate, train
from mmground.demo.generate import generate
from mmground.engine.config import load_config
from mmground.io.annotations import read_annotations
from mmground.io.predictions import read_predictions
from mmground.visualization import contact_sheet, render_video

SIZES = {"train": 600, "val": 50, "test": 200}
_SHOWN = ("m_vIoU", "m_tIoU", "vIoU@0.3", "vIoU@0.5")


def run(folder: Path, sizes: dict[str, int]) -> tuple[dict[str, dict[str, float]], Path]:
    """Returns the test scores of STPro and two controls, and the path of an annotated video."""
    data = folder / "data"
    generate(data, sizes)
    stpro = load_config("mmground::stpro/stpro_generated.py", data, folder / "stpro")
    most_confident = load_config("mmground::stpro/wgdino_generated.py", data, folder / "wgdino")
    checkpoint = train(stpro, resume=True)
    scores = {
        "most confident tubelet": evaluate(most_confident),
        "STPro, untrained": evaluate(stpro, untrained=True),
        "STPro, trained": evaluate(stpro, checkpoint, out=folder / "predictions.jsonl"),
    }
    row = read_annotations(data / "test.json").rows[0]
    shown = (row.query, read_predictions(folder / "predictions.jsonl")[0], row)
    video = data / "videos" / f"{row.vid}.mp4"
    contact_sheet(video, folder / "result.png", *shown)
    render_video(video, folder / "result.mp4", *shown)
    return scores, folder / "result.mp4"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("work_dirs/demo"))
    folder = parser.parse_args().folder
    with redirect_stdout(sys.stderr):
        scores, video = run(folder, SIZES)
    print(f"\n{SIZES['test']} unseen videos".ljust(25) + "".join(f"{n:>10}" for n in _SHOWN))
    for model, values in scores.items():
        print(f"{model:24}" + "".join(f"{values[name]:10.1f}" for name in _SHOWN))
    print(f"\nAnnotated video: {video}")


if __name__ == "__main__":
    main()
