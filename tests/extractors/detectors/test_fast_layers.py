import pytest
import torch
from helpers_detectors import randomise

import mmground.upstream.mmcv_ops  # noqa: F401
from mmground.extractors.detectors.fast import linear
from mmground.extractors.detectors.fast.attention import attend
from mmground.extractors.detectors.fast.deformable import DeformableAttention
from mmground.extractors.detectors.fast.swin import SwinBlock
from mmground.upstream import onednn

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU)]


@pytest.fixture(params=["onednn", "plain"], autouse=True)
def small_blocks(request, monkeypatch):
    monkeypatch.setattr(linear, "_BLOCK_TOKENS", 16)
    if request.param == "plain":
        monkeypatch.setattr(onednn, "takes", lambda tensor: False)
    with torch.no_grad():
        yield


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize("level", [-256, -32, -8, 0, 32, 52, 60, 64, 256])
def test_attention_equals_float64s_however_large_the_logits(device, dtype, error, level):
    """One query of one head has its logits around ``level``, in whole numbers that round well."""
    torch.manual_seed(0)
    qkv = torch.randn(2, 21, 3, 2, 4)
    qkv[:, :, 1, :, 0] = 1
    qkv[:, :, 1, :, 1] = torch.randint(-1, 1, (2, 21, 2)) * 2
    qkv[:, :, 0] *= 0.3
    qkv[1, 5, 0, 1] = torch.tensor([level, 1, 0, 0])
    qkv = qkv.to(device, dtype)
    query, key, value = qkv.double().unbind(2)
    weights = torch.einsum("bqhd,bkhd->bhqk", query, key).softmax(dim=3)
    expected = torch.einsum("bhqk,bkhd->bqhd", weights, value).flatten(2)
    torch.testing.assert_close(attend(qkv).double(), expected, atol=error, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("reference_width", [2, 4])
def test_deformable_attention_equals_mmcvs(device, reference_width):
    from mmcv.ops import MultiScaleDeformableAttention

    stock = MultiScaleDeformableAttention(16, num_heads=2, num_levels=3, batch_first=True)
    stock = randomise(stock).eval().to(device)
    inputs = {
        "query": torch.randn(2, 50, 16),
        "query_pos": torch.randn(2, 50, 16),
        "value": torch.randn(2, 35 + 12 + 1, 16),
        # Many samples fall over an edge of their level, or far outside it.
        "reference_points": torch.rand(2, 50, 1, reference_width).expand(-1, -1, 3, -1) * 2 - 0.5,
        "spatial_shapes": torch.tensor([[5, 7], [3, 4], [1, 1]]),
        "level_start_index": torch.tensor([0, 35, 47]),
    }
    inputs = {name: value.to(device) for name, value in inputs.items()}
    fast = DeformableAttention(stock, torch.float32)
    given = fast(**inputs | {"spatial_shapes": ((5, 7), (3, 4), (1, 1))})
    torch.testing.assert_close(given, stock(**inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shift", [False, True])
@pytest.mark.parametrize("shape", [(14, 7), (9, 20), (2, 3)])
def test_swin_block_equals_mmdets(device, shift, shape):
    from mmdet.models.backbones import swin

    stock = randomise(swin.SwinBlock(8, 2, 16, shift=shift)).eval().to(device)
    tokens = torch.randn(2, shape[0] * shape[1], 8, device=device)
    fast = SwinBlock(stock, torch.float32)
    torch.testing.assert_close(fast(tokens, shape), stock(tokens, shape), atol=1e-4, rtol=0)
