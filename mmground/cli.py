"""The ``mmground`` command. Each subcommand imports what it needs, so that it starts quickly."""

import argparse
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from mmground.errors import UserError
from mmground.io.command import run_command

if TYPE_CHECKING:
    from mmengine.config import Config

    from mmground.apis.inferencer import Grounder

Arguments = argparse.Namespace


def _options(args: Arguments) -> dict[str, Any]:
    from mmground.engine.options import parse_options

    return parse_options(args.cfg_options)


def _config(args: Arguments) -> "Config":
    from mmground.engine.config import load_config

    return load_config(args.config, args.data_root, getattr(args, "work_dir", None), _options(args))


def _train(args: Arguments) -> Any:
    from mmground.apis.runs import train

    return {"checkpoint": str(train(_config(args), args.resume, args.amp))}


def _test(args: Arguments) -> Any:
    from mmground.apis.runs import evaluate

    return evaluate(_config(args), args.checkpoint, args.out, args.untrained, args.show_dir)


def _prepare(args: Arguments) -> Any:
    from mmground.apis.prepare import prepare

    return prepare(_config(args))


def _score(args: Arguments) -> Any:
    from mmground.apis.score import score

    return score(args.ann, args.pred)


def _check(args: Arguments) -> Any:
    if bool(args.ann) == bool(args.config):
        raise UserError("Give either --ann FILE or a config.")
    if args.ann:
        from mmground.apis.check import check_annotations

        return check_annotations(args.ann)
    from mmground.apis.prepare import check_config

    return check_config(_config(args))


def _grounder(args: Arguments) -> "Grounder":
    from mmground.apis.inferencer import Grounder

    moved = {"data_root": args.data_root} if args.data_root else {}
    return Grounder(args.config, args.checkpoint, _options(args) | moved)


def _ground(args: Arguments) -> Any:
    from mmground.apis.ground import ground_file, ground_typed

    asked = {kind: getattr(args, kind) for kind in ("render", "sheet", "cut")}
    pictures = {kind: path for kind, path in asked.items() if path is not None}
    keep = [path for path in (args.config, args.checkpoint) if path]
    if bool(args.ann) == bool(args.arguments):
        raise UserError('Give either VIDEO "SENTENCE" or --ann FILE.')
    if args.arguments:
        return ground_typed(lambda: _grounder(args), args.arguments, args.out, pictures, keep)
    if pictures:
        raise UserError("To draw the answers to a file's rows, use mmground test --show-dir.")
    return ground_file(lambda: _grounder(args), args.ann, args.out, keep)


def _cache(args: Arguments) -> Any:
    from mmground.apis.cache import clear_cache, describe_cache

    return clear_cache() if args.clear else describe_cache()


def _app(args: Arguments) -> None:
    from mmground.apis.app import launch

    launch(_grounder(args), args.port)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mmground", description="Find what a sentence describes in a video."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable, summary: str) -> Callable[..., Any]:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    def add_overrides(add: Callable[..., Any]) -> None:
        add("--data-root", metavar="DIR", help="the folder that holds the data")
        add(
            "--cfg-options",
            nargs="+",
            action="extend",
            default=[],
            metavar="KEY=VALUE",
            help="change config values, as in train_dataloader.batch_size=8",
        )

    config_help = "a config file, or one of ours as mmground::stpro/stpro_custom.py"

    def add_model(add: Callable[..., Any]) -> None:
        add("--config", help=f"{config_help}; by default the checkpoint's, or one that needs none")
        add("--checkpoint", metavar="FILE", help="a trained model")
        add_overrides(add)

    add = command("ground", _ground, "Find what a sentence describes in a video.")
    add("arguments", nargs="*", metavar="VIDEO SENTENCE", help="one or more of each")
    add("--ann", metavar="FILE", help="answer the rows of this file instead")
    add("--out", metavar="FILE", help="write the predictions, as JSON Lines")
    add("--render", metavar="FILE", help="write the video with the answer drawn on it")
    add("--sheet", metavar="FILE", help="write a contact sheet of the best moment")
    add("--cut", metavar="FILE", help="write the best moment as a clip")
    add_model(add)

    add = command("app", _app, "Serve a web page for asking videos, on this machine only.")
    add("--port", type=int, default=7860)
    add_model(add)

    add = command("train", _train, "Train a model, preparing whatever is missing.")
    add("config", help=config_help)
    add("--work-dir", metavar="DIR", help="where checkpoints and logs go")
    add("--resume", action="store_true", help="go on with the work folder's run")
    add("--amp", action="store_true", help="train in mixed precision")
    add_overrides(add)

    add = command("test", _test, "Score a model on the test split.")
    add("config", help=config_help)
    add("checkpoint", nargs="?", help="by default, the work folder's best, or else its last")
    add("--work-dir", metavar="DIR", help="where logs go")
    add("--out", metavar="FILE", help="write the predictions, as JSON Lines")
    add("--show-dir", metavar="DIR", help="draw each prediction beside the truth")
    add("--untrained", action="store_true", help="score the model as it is initialised")
    add_overrides(add)

    add = command("prepare", _prepare, "Fill the cache for a config's data.")
    add("config", help=config_help)
    add_overrides(add)

    add = command("score", _score, "Score a file of predictions.")
    add("--ann", metavar="FILE", required=True, help="annotations, in any supported format")
    add("--pred", metavar="FILE", required=True, help="predictions, as JSON Lines")

    add = command("check", _check, "Count the rows of a file or config, and list what is wrong.")
    add("config", nargs="?", help=config_help)
    add("--ann", metavar="FILE", help="annotations, in any supported format")
    add_overrides(add)

    add = command("cache", _cache, "Show where the cache is and what it holds.")
    add("--clear", action="store_true", help="empty it, but for LLM reply files")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _build_parser().parse_args(argv)
    return run_command(lambda: args.run(args))
