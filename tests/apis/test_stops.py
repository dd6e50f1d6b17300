"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from helpers_runs import TINY, as_flags, same_weights, tiny_config

from mmground.apis.runs import train

TOOLS = Path(__file__).parents[2] / "tools"
CONFIG = """
_base_ = ["mmground::stpro/stpro_generated.py"]
custom_imports = dict(imports=["killer"])
"""
# Dies as the file whose path holds $KILL_AT is about to be put in place, for the Nth time.
KILLER = """
import os, pathlib, signal
replace, seen = pathlib.Path.replace, []
def replace_or_die(partial, path):
    part, count = os.environ["KILL_AT"].split(":")
    seen.extend([path] * (part in str(path)))
    if len(seen) == int(count):
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(partial, path)
pathlib.Path.replace = replace_or_die
"""


def test_a_run_killed_in_preparation_and_in_training_ends_the_same(
    generated, trained_run, tmp_path, monkeypatch
):
    monkeypatch.setenv("MMGROUND_CACHE", str(tmp_path / "new"))
    (tmp_path / "config.py").write_text(CONFIG)
    (tmp_path / "killer.py").write_text(KILLER)
    command = [sys.executable, TOOLS / "train.py", tmp_path / "config.py", "--resume"]
    command += ["--data-root", generated, "--work-dir", tmp_path / "run", *as_flags(TINY)]

    def run_until(moment):
        assert (
            subprocess.run(command, env=os.environ | {"KILL_AT": moment}).returncode
            == -signal.SIGKILL
        )

    run_until("/clips/:3")
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("new/v1/*/*/[!.]*.npz")}
    assert sum("clips" in path.parts for path in done) == 2
    run_until("epoch_6.pth:1")
    last = train(tiny_config(generated, tmp_path / "run"), resume=True)
    assert all(path.stat().st_mtime_ns == written for path, written in done.items())
    assert same_weights(last, trained_run / "epoch_8.pth")
    assert not list(last.parent.glob(".*partial*"))
