"""Let configs name ours as ``mmground::stpro/stpro_custom.py``.

mmengine resolves ``package::`` only for packages on its own list, and through ``pkg_resources``,
which setuptools no longer ships. It offers no hook, so its resolver is wrapped.
"""

from pathlib import Path

from mmengine.config import Config

PREFIX = "mmground::"


def shipped_config(name: str) -> Path:
    """The path of a config that ships with the package, in a wheel or in a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / "configs"
    return (in_wheel if in_wheel.is_dir() else package.parent / "configs") / name


_resolve_base = Config._get_cfg_path


def _resolve_our_base(cfg_path: str, filename: str) -> tuple[str, str | None]:
    if cfg_path.startswith(PREFIX):
        return str(shipped_config(cfg_path.removeprefix(PREFIX))), None
    return _resolve_base(cfg_path, filename)


Config._get_cfg_path = staticmethod(_resolve_our_base)
