"""torchrun, but it ends with the status of the process that failed, and with no traceback."""

import signal
import sys

from torch.distributed import run
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError


def main() -> int:
    try:
        run.run(run.parse_args(sys.argv[1:]))
    except SignalException as stop:
        return 128 + stop.sigval
    except ChildFailedError as error:
        # A process that is killed or crashes makes the others exit 2, or be terminated.
        codes = [failure.exitcode for failure in error.failures.values()]
        code = min(codes, key=lambda code: (code == -signal.SIGTERM, code == 2))
        return code if code > 0 else 128 - code
    return 0


if __name__ == "__main__":
    sys.exit(main())
