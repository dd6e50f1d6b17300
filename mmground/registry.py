"""Child registries of mmengine's. Each imports its components when it is first asked for one."""

from mmengine import registry as root
from mmengine.registry import Registry

import mmground.upstream.config_paths  # noqa: F401  Lets configs inherit from "mmground::".


def _child(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmground", locations=list(locations))


_ENGINE = "mmground.engine.builtin"

DATASETS = _child(root.DATASETS, "mmground.datasets")
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, "mmground.datasets")
TRANSFORMS = _child(root.TRANSFORMS, "mmground.datasets")
MODELS = _child(root.MODELS, "mmground.models")
HOOKS = _child(root.HOOKS, _ENGINE, "mmground.visualization.hook")
LOOPS = _child(root.LOOPS, _ENGINE)
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, _ENGINE)
METRICS = _child(root.METRICS, "mmground.evaluation.metrics")
VISUALIZERS = _child(root.VISUALIZERS, _ENGINE)

# We add nothing to these, but the Runner warns of each that our scope lacks.
OPTIMIZERS = _child(root.OPTIMIZERS, _ENGINE)
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, _ENGINE)
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, _ENGINE)
LOG_PROCESSORS = _child(root.LOG_PROCESSORS, _ENGINE)
VISBACKENDS = _child(root.VISBACKENDS, _ENGINE)

# Frozen parts: detectors, trackers, encoders, parsers and LLMs.
EXTRACTORS = Registry("extractor", scope="mmground", locations=["mmground.extractors.builtin"])
