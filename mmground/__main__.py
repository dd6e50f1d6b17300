import sys

from mmground.cli import main

sys.exit(main())
