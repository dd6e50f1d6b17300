"""The same as ``mmground test``."""

import sys

from mmground.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
