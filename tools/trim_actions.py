"""Trim each test sentence's first or last action, and count which way TRM's interval moves."""

import argparse
import sys

from mmground.apis.action_trimming import trim_actions
from mmground.engine.config import load_config
from mmground.io.command import run_command

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("--data-root", metavar="DIR")
    args = parser.parse_args()

    def trim() -> dict:
        return trim_actions(load_config(args.config, args.data_root), args.checkpoint)

    sys.exit(run_command(trim))
