"""How every command and tool ends: a result on standard output, or a message and status 2."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from mmground.errors import UserError


def run_command(work: Callable[[], Any]) -> int:
    """Print the result as JSON, and all else on standard error. Returns the exit status."""
    try:
        with redirect_stdout(sys.stderr):
            result = work()
    except (UserError, OSError) as error:
        print(f"mmground: {error}".rstrip(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    if result is not None and os.environ.get("RANK", "0") == "0":
        print(json.dumps(result))
    return 0
