"""Starting and stopping the page's server. Gradio is optional, so it is imported late."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from mmground.apis.app.search import Finder, StoppableFinder
from mmground.errors import UserError

HOST = "127.0.0.1"


def launch(grounder: Finder, port: int = 7860) -> None:
    """Serve until the process is told to stop. Port 0 takes any free one."""
    with suppress(KeyboardInterrupt), _stop_signals_interrupt(), serving(grounder, port) as url:
        print(f"Open {url} in a browser. Ctrl+C stops the page.", file=sys.stderr, flush=True)
        while True:
            time.sleep(1)


@contextmanager
def serving(grounder: Finder, port: int) -> Iterator[str]:
    """Serve in the background and yield the address. Uploads and clips are deleted afterwards."""
    if find_spec("gradio") is None:
        raise UserError(
            "The web page needs Gradio, which is not installed. In mmground's folder, run: "
            'pip install ".[app]"'
        )
    port = _free(port)
    with (
        TemporaryDirectory(prefix="mmground-app-", ignore_cleanup_errors=True) as folder,
        _environment(folder),
    ):
        from mmground.apis.app.guards import guards
        from mmground.apis.app.page import STYLE, THEME, build_page

        finder = StoppableFinder(grounder)
        page = build_page(finder, Path(folder))
        try:
            page.launch(
                server_name=HOST,
                server_port=port,
                share=False,
                ssr_mode=False,
                enable_monitoring=False,
                run_history=False,
                footer_links=[],
                theme=THEME,
                css=STYLE,
                app_kwargs={"middleware": guards(HOST)},
                prevent_thread_lock=True,
                inline=False,
                quiet=True,
            )
            yield f"http://{HOST}:{port}/"
        finally:
            finder.close()
            page.close(verbose=False)


def _free(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as trial:
            return trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} cannot be used: {error}. Give another --port.") from error


@contextmanager
def _environment(folder: str) -> Iterator[None]:
    """Set aside the variables that would open Gradio up; it has no arguments for some of them."""
    ours = {
        "GRADIO_TEMP_DIR": folder,
        "GRADIO_ANALYTICS_ENABLED": "False",
        # Gradio asks itself whether it is up, which must not go through a proxy.
        "no_proxy": f"{HOST},{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}",
    }
    names = [name for name in os.environ if name.startswith("GRADIO_") or name in ours]
    theirs = {name: os.environ.pop(name) for name in names}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)
        os.environ.update(theirs)


@contextmanager
def _stop_signals_interrupt() -> Iterator[None]:
    """Make ``kill`` and a closed terminal act as Ctrl+C does, so the files are still deleted."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, signal.SIGTERM) for name in ("SIGTERM", "SIGHUP")):
                if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands.
                    signal.signal(number, signal.default_int_handler)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
