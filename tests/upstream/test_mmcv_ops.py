from importlib import import_module
from importlib.util import find_spec

import pytest
import torch
from mmcv.utils import ext_loader

from mmground.upstream import mmcv_ops


@pytest.mark.skipif(find_spec("mmcv._ext") is not None, reason="mmcv has its compiled ops")
def test_ops_import_and_a_compiled_one_says_what_it_needs():
    from mmcv.ops import nms

    with pytest.raises(NotImplementedError, match="Install mmcv"):
        nms(torch.tensor([[0.0, 0, 1, 1]]), torch.ones(1), 0.5)


@pytest.mark.parametrize("error", [None, ModuleNotFoundError(), ImportError("undefined symbol")])
def test_only_an_mmcv_whose_ops_do_not_load_is_changed(monkeypatch, error):
    def import_or_fail(name):
        if name == "mmcv._ext" and error:
            raise error
        return attention

    attention, stock = import_module("mmcv.ops.multi_scale_deform_attn"), object()
    monkeypatch.setattr(attention, "IS_CUDA_AVAILABLE", True)
    monkeypatch.setattr(ext_loader, "load_ext", stock)
    monkeypatch.setattr(mmcv_ops, "import_module", import_or_fail)
    mmcv_ops.allow_missing_ops()
    assert (ext_loader.load_ext is stock) == attention.IS_CUDA_AVAILABLE == (error is None)
