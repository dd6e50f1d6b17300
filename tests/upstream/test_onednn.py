import pytest
import torch
import torch.nn.functional as F

from mmground.upstream import onednn

ACTIVATIONS = {"none": torch.clone, "relu": F.relu, "gelu": F.gelu, "swish": F.silu}
ACTIVATIONS["sigmoid"] = torch.sigmoid


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 1e-2)])
def test_the_product_equals_float64s(activation, dtype, error):
    torch.manual_seed(0)
    rows, weight, bias = (torch.randn(shape).to(dtype) for shape in [(2, 9, 7), (5, 7), (5,)])
    if not onednn.takes(rows):
        pytest.skip("needs oneDNN on x86")
    expected = ACTIVATIONS[activation](rows.double() @ weight.double().T + bias.double())
    for layout in (weight, weight.T.contiguous().T, onednn.pack(weight, 64)):
        given = onednn.linear(rows, layout, bias, activation)
        torch.testing.assert_close(given.double(), expected, atol=error, rtol=error)


def test_other_types_and_devices_are_left_to_torch():
    assert not onednn.takes(torch.zeros(1, dtype=torch.float64))
    assert not onednn.takes(torch.zeros(1, device="meta"))
