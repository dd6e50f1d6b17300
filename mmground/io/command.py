"""How every command and tool ends: a result on standard output, or a message and status 2."""

import errno
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from mmground.errors import UserError

_FULL_DISK = (
    ". Make room for the output and for the cache ('mmground cache' shows where it is), and run "
    "the command again; to go on with a training, add --resume."
)


def run_command(work: Callable[[], Any]) -> int:
    """Print the result as JSON, and all else on standard error. Returns the exit status."""
    try:
        with redirect_stdout(sys.stderr):
            result = work()
    except (UserError, OSError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        message = f"mmground: {error}{_FULL_DISK * is_full}".rstrip()
        sys.stderr.write(f"{message}\n")  # In one piece, since several ranks may say it at once.
        return 2
    except KeyboardInterrupt:
        return 130
    if result is not None and os.environ.get("RANK", "0") == "0":
        print(json.dumps(result))
    return 0
