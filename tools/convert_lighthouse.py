"""Convert a Lighthouse checkpoint, for the model and features that a config names."""

import argparse
import sys

from mmground.apis.convert_lighthouse import convert_lighthouse
from mmground.engine.config import load_config
from mmground.engine.options import parse_options
from mmground.io.command import run_command

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="such as configs/qd_detr/qd_detr_qvhighlights.py")
    parser.add_argument("source", help="Lighthouse's .ckpt file")
    parser.add_argument("out", help="the checkpoint to write")
    parser.add_argument(
        "--cfg-options", nargs="+", action="extend", default=[], metavar="KEY=VALUE"
    )
    args = parser.parse_args()

    def convert() -> None:
        config = load_config(args.config, options=parse_options(args.cfg_options))
        convert_lighthouse(config, args.source, args.out)

    sys.exit(run_command(convert))
