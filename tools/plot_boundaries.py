"""Plot one row's annotation, pseudo boundaries, soft labels and prediction on a timeline."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from mmground.apis.boundaries import draw_boundaries
from mmground.engine.config import load_config
from mmground.errors import UserError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("--qid", required=True)
    parser.add_argument("--split", choices=("train", "val", "test"), default="train")
    parser.add_argument("--out", default="boundaries.png", help="a .png, .pdf or .svg file")
    parser.add_argument("--data-root")
    args = parser.parse_args()
    try:
        with redirect_stdout(sys.stderr):
            config = load_config(args.config, args.data_root)
            drawn = draw_boundaries(config, args.checkpoint, args.split, args.qid, args.out)
    except (UserError, OSError) as error:
        print(f"plot_boundaries: {error}", file=sys.stderr)
        return 2
    print(json.dumps(drawn))
    return 0


if __name__ == "__main__":
    sys.exit(main())
