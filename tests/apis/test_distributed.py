import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers_language import chat_server, completion
from helpers_runs import TINY, as_flags, tiny_config, weights

from mmground.apis.runs import evaluate, train

TOOLS = Path(__file__).parents[2] / "tools"
CONFIG = "mmground::stpro/stpro_generated.py"
# With plain SGD, equal weights mean equal gradients.
SGD = {"optim_wrapper.optimizer.type": "SGD", "optim_wrapper.optimizer.lr": 5.0}
EXACT = SGD | {"model.trm.dropout": 0.0, "train_cfg.phases.trm.stages": 1}
EXACT |= {"train_cfg.phases.trm.hooks": []}


@pytest.fixture
def launch():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    started = []

    def start(script, *arguments, **variables):
        environment = os.environ | {"PORT": str(port), "PYTHON": sys.executable} | variables
        environment |= {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
        command = ["bash", TOOLS / script, *map(str, arguments)]
        started.append(
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        process.terminate()


def result_of(process):
    out, _ = process.communicate(timeout=600)
    assert process.returncode == 0
    return json.loads(out) if out else None


def test_two_nodes_get_the_gradients_of_one_process(generated, tmp_path, launch):
    options = TINY | EXACT | {"train_dataloader.batch_size": 2}
    arguments = ["--data-root", generated, "--work-dir", tmp_path / "two", *as_flags(options)]
    nodes = [launch("dist_train.sh", CONFIG, 1, *arguments, NNODES="2", NODE_RANK=n) for n in "01"]
    train(tiny_config(generated, tmp_path / "one", EXACT))
    assert [result_of(node) for node in nodes] == [
        {"checkpoint": str(tmp_path / "two/epoch_6.pth")},
        None,
    ]
    # SRM's negatives come from a rank's own batch, so only TRM's epochs can be equal.
    one, two = (weights(tmp_path / name / "epoch_2.pth") for name in ("one", "two"))
    earlier = weights(tmp_path / "one" / "epoch_1.pth")
    assert max((one[name] - earlier[name]).abs().max() for name in one) > 1e-2
    torch.testing.assert_close(two, one, atol=1e-4, rtol=1e-3)


def test_two_ranks_share_the_preparation_and_score_as_one(generated, trained_run, tmp_path, launch):
    checkpoint, out = trained_run / "epoch_8.pth", tmp_path / "pred.jsonl"
    arguments = ["--data-root", generated, "--work-dir", tmp_path, "--out", out, *as_flags(TINY)]
    scores = result_of(launch("dist_test.sh", CONFIG, checkpoint, 2, *arguments))
    assert scores == evaluate(tiny_config(generated, tmp_path), checkpoint)
    qids = [json.loads(line)["qid"] for line in out.read_text().splitlines()]
    assert qids == [f"test_{index:04}" for index in range(5)]


def test_two_ranks_ask_the_llm_once_for_each_sentence(generated, tmp_path, launch):
    sentences = [f"a man {verb}s" for verb in ("run", "jump", "wave", "sit")]
    rows = [json.dumps({"query": sentence, "vid": "train_0000"}) for sentence in sentences]
    (generated / "rows.jsonl").write_text("\n".join(rows))
    with chat_server(lambda turn: completion("no parse")) as server:
        llm = dict(type="EndpointLLM", model="m", url=server.url, attempts=1)
        (tmp_path / "mine.py").write_text(
            f"_base_ = [{CONFIG!r}]\n"
            "ann_files = dict(train='rows.jsonl', val=None, test=None)\n"
            f"front_end = dict(parser=dict(type='LLMParser', llm={llm}))"
        )
        process = launch("launch.sh", 2, "prepare", tmp_path / "mine.py", "--data-root", generated)
        assert result_of(process) == {"train": 4}
    assert len(server.requests) == 4


FAILS_ON_RANK_1 = """
import os
from mmground.errors import UserError
from mmground.registry import TRANSFORMS
from torch.utils.data import get_worker_info

@TRANSFORMS.register_module()
class Fail:
    def __call__(self, sample):
        if get_worker_info() and os.environ["RANK"] == "1":
            raise UserError("a.npz is bad.")
        return sample
"""


def test_a_mistake_in_one_ranks_worker_ends_the_job_plainly(generated, tmp_path, launch, capfd):
    (tmp_path / "fail.py").write_text(FAILS_ON_RANK_1)
    (tmp_path / "mine.py").write_text(
        f"_base_ = [{CONFIG!r}]\n"
        "custom_imports = dict(imports=['fail'])\n"
        "train_pipeline = [dict(type='Fail'), *_base_.get('train_pipeline', [])]\n"
        "train_dataloader = dict(num_workers=1)"
    )
    arguments = ["--data-root", generated, "--work-dir", tmp_path / "run", *as_flags(TINY)]
    assert launch("dist_train.sh", tmp_path / "mine.py", 2, *arguments).wait(600) == 2
    said = capfd.readouterr().err
    assert "mmground: a.npz is bad.\n" in said and "Traceback" not in said


def test_slurm_starts_a_launcher_that_knows_its_node(tmp_path, launch):
    stand_ins = {
        "srun": 'while [[ $1 == --* ]]; do echo "$1"; shift; done; "$@"',
        "scontrol": 'if [[ $2 == node ]]; then echo " NodeAddr=$3-ib X=y"; else echo a; echo b; fi',
        "python": 'printf "%s\\n" "$@"',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHON": "python", "NNODES": "2"}
    variables |= {"SLURM_NODEID": "1", "SLURM_STEP_NUM_NODES": "2", "SLURM_JOB_ID": "30007"}
    process = launch("slurm_train.sh", "my config.py", 4, "--resume", PORT="", **variables)
    to_srun, _, to_launcher = process.communicate()[0].partition("launch.py")
    assert "--ntasks=2" in to_srun.split()
    assert to_launcher.replace("\n", "|").split("|--")[1:] == [
        "nnodes|2",
        "node-rank|1",
        "nproc-per-node|4",
        "master-addr|a-ib",
        "master-port|20007|-m",
        "|mmground|train|my config.py",
        "resume|",
    ]
