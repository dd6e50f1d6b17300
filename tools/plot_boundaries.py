"""Plot one row's annotation, pseudo boundaries, soft labels and prediction on a timeline."""

import argparse
import sys

from mmground.apis.boundaries import draw_boundaries
from mmground.engine.config import load_config
from mmground.io.command import run_command


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("--qid", required=True)
    parser.add_argument("--split", choices=("train", "val", "test"), default="train")
    parser.add_argument("--out", default="boundaries.png", help="a .png, .pdf or .svg file")
    parser.add_argument("--data-root")
    args = parser.parse_args()

    def draw() -> dict:
        config = load_config(args.config, args.data_root)
        return draw_boundaries(config, args.checkpoint, args.split, args.qid, args.out)

    return run_command(draw)


if __name__ == "__main__":
    sys.exit(main())
