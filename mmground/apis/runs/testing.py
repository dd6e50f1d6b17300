"""``mmground test``."""

from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dist import is_main_process

from mmground.apis.data import Split, open_front_end, prepare_splits
from mmground.apis.runs.parts import build_runner, evaluation, runtime, seeded_model, stand_in
from mmground.engine.checkpoint import best_checkpoint, last_checkpoint, read_checkpoint
from mmground.engine.distributed import process_group
from mmground.engine.rehearsal import rehearse
from mmground.errors import UserError
from mmground.io.outputs import check_outputs, predictions_path


def _checkpoint_to_test(config: Config) -> str:
    """``load_from`` comes last: in a config that trains, it is only where the run began."""
    folder = config.work_dir
    if path := best_checkpoint(folder) or last_checkpoint(folder) or config.get("load_from"):
        return str(path)
    raise UserError(
        f"This model needs a checkpoint, and {folder} holds none. Name one after the config, or "
        "pass --untrained to score the model as it is initialised."
    )


def _inputs(config: Config, checkpoint: str | Path | None) -> list[str | Path]:
    names = (config.get("ann_files") or {}).values()
    files = [config.filename, checkpoint, *(Path(config.data_root, n) for n in names if n)]
    return [*filter(None, files), *Path(config.work_dir).glob("*.pth")]


@process_group()
def evaluate(
    config: Config,
    checkpoint: str | Path | None = None,
    out: str | Path | None = None,
    untrained: bool = False,
    show_dir: str | Path | None = None,
) -> dict[str, float]:
    """Score a checkpoint on the test split; by default the work folder's best, or else its last.

    Args:
        out: Where to write the predictions.
        untrained: Score the model as it is initialised, as a control.
        show_dir: Where to draw each prediction beside the truth.
    """
    model = seeded_model(config)
    if untrained and checkpoint:
        raise UserError("Give either a checkpoint or --untrained.")
    if not untrained and model.needs_checkpoint:
        checkpoint = checkpoint or _checkpoint_to_test(config)
    outputs = predictions_path(out)
    if is_main_process():
        check_outputs(outputs, _inputs(config, checkpoint))
    stored = read_checkpoint(checkpoint) if checkpoint else None
    if stored:
        stored.load_into(model)

    def arguments(split: Split) -> dict[str, Any]:
        # Not the config's hooks: EMA's would put its own initial weights back.
        hooks = [{"type": "ShowHook", "folder": str(show_dir)}] if show_dir else []
        return runtime(config) | evaluation(config, split, *outputs) | {"custom_hooks": hooks}

    rehearse(model, arguments(stand_in("test")))
    front_end = open_front_end(config, ["test"], stored)
    splits = prepare_splits(config, ["test"], front_end)
    runner = build_runner(config, model, front_end, splits, arguments(splits[0]))
    if stored:
        runner.logger.info(f"Testing {stored.path}")
    return runner.test()
