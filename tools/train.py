"""The same as ``mmground train``."""

import sys

from mmground.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
