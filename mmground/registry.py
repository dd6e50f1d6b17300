"""Child registries of mmengine's. Each imports its components when it is first asked for one."""

from mmengine import registry as root
from mmengine.registry import Registry

import mmground.upstream.config_paths  # noqa: F401  Lets configs inherit from "mmground::".


def _child(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmground", locations=list(locations))


DATASETS = _child(root.DATASETS, "mmground.datasets")
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, "mmground.datasets")
TRANSFORMS = _child(root.TRANSFORMS, "mmground.datasets")
MODELS = _child(root.MODELS, "mmground.models")
HOOKS = _child(root.HOOKS, "mmground.engine.builtin", "mmground.visualization.hook")
LOOPS = _child(root.LOOPS, "mmground.engine.builtin")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "mmground.engine.builtin")
METRICS = _child(root.METRICS, "mmground.evaluation.metrics")
VISUALIZERS = _child(root.VISUALIZERS, "mmground.engine.builtin")

# We add nothing to these, but the Runner warns of each that our scope lacks.
OPTIMIZERS = _child(root.OPTIMIZERS, "mmground.engine.builtin")
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, "mmground.engine.builtin")
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, "mmground.engine.builtin")
LOG_PROCESSORS = _child(root.LOG_PROCESSORS, "mmground.engine.builtin")
VISBACKENDS = _child(root.VISBACKENDS, "mmground.engine.builtin")

# Frozen parts: detectors, trackers, encoders, parsers and LLMs.
EXTRACTORS = Registry("extractor", scope="mmground", locations=["mmground.extractors.builtin"])
