import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from mmground.models.layers import linear as linear_module
from mmground.models.layers.attention import Attention
from mmground.models.layers.block import LayerSpec, PReLU
from mmground.models.layers.dropout import Dropout, dropout
from mmground.models.layers.encoder import CrossEncoder, Encoder
from mmground.models.layers.packing import Packing
from mmground.models.layers.position import clip_positions, with_endpoints
from mmground.models.layers.saliency import SaliencyHead
from mmground.models.layers.slots import EqualSlots, SlotAttention
from mmground.models.layers.tokens import Tokens


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same_with_gradients(ours, theirs, inputs):
    upstream = torch.randn_like(theirs)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    found, wanted = (torch.autograd.grad(output, inputs, upstream) for output in (ours, theirs))
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("widths", [(7, 19), (19, 7)])
def test_linear_equals_torchs_on_strided_inputs(monkeypatch, widths):
    monkeypatch.setattr(linear_module, "_SMALLEST_PRODUCT", 0)
    inputs = torch.randn(5, 3, widths[0], requires_grad=True)
    layer = nn.Linear(*widths)
    ours = linear_module.linear(inputs.transpose(0, 1), layer.weight, layer.bias)
    assert_same_with_gradients(ours, layer(inputs.transpose(0, 1)), [inputs, *layer.parameters()])


@pytest.mark.parametrize("slope", [0.25, -0.5, 0.0, 2.0])
def test_prelu_equals_torchs(slope):
    inputs, layer = torch.randn(4, 9, requires_grad=True), PReLU(init=slope)
    assert_same_with_gradients(layer(inputs), F.prelu(inputs, layer.weight), [inputs, layer.weight])


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_of_every_lane_and_keeps_the_mean(rate):
    output = dropout(torch.ones(50_000, 4), rate)
    assert (output == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], abs=1e-4)


def test_dropout_follows_torchs_seed():
    first, second = dropout(torch.ones(99), 0.5), dropout(torch.ones(99), 0.5)
    torch.manual_seed(0)
    assert torch.equal(dropout(torch.ones(99), 0.5), first)
    assert not torch.equal(first, second)


def test_each_element_is_dropped_independently_from_step_to_step():
    kept = torch.stack([dropout(torch.ones(40), 0.5) for _ in range(4000)]) / 2
    assert kept.mean(0).tolist() == pytest.approx([0.5] * 40, abs=0.04)
    now_and_next = torch.cat([kept[:-1], kept[1:]], 1)
    assert (now_and_next.T.corrcoef() - torch.eye(80)).abs().max() < 0.08


def test_the_gradient_has_the_mask_of_a_large_strided_input():
    inputs = torch.ones(3, 900_001, requires_grad=True)
    output, upstream = dropout(inputs.T, 0.3), torch.randn(3, 900_001).T
    assert torch.equal(torch.autograd.grad(output, inputs, upstream)[0].T, output * upstream)
    first, second = output.flatten()[: 2**21].chunk(2)
    assert (first == second).float().mean().item() == pytest.approx(0.3**2 + 0.7**2, abs=0.01)


def ragged_tokens(count, longest, width):
    mask = torch.rand(count, longest) < 0.6
    mask[:, 0] = True
    return Tokens(torch.randn(count, longest, width, requires_grad=True), mask)


def test_packed_encoders_equal_each_sample_alone():
    spec = LayerSpec(8, 2, 16, dropout=0.0, prelu=True)
    cross, own = CrossEncoder(spec, 2), Encoder(spec, 2)
    clips, words = ragged_tokens(9, 30, 8), ragged_tokens(9, 20, 8)
    positions = torch.randn(9, 30, 8)
    assert Packing(clips.mask).pack(clips.values).dim() == 2

    def encode(clips, words, positions):
        read = cross(clips.values, words, positions, mask=clips.mask)
        return own(clips.with_values(read), positions)[clips.mask]

    def real(tokens, index):
        return Tokens(*(part[index, tokens.mask[index]][None] for part in vars(tokens).values()))

    alone = [
        encode(real(clips, i), real(words, i), positions[i, clips.mask[i]][None]) for i in range(9)
    ]
    inputs = [clips.values, words.values, *cross.parameters(), *own.parameters()]
    assert_same_with_gradients(encode(clips, words, positions), torch.cat(alone), inputs)


def test_drop_path_takes_whole_samples_of_packed_rows():
    mask = ragged_tokens(40, 9, 1).mask
    packing = Packing(mask)
    rows = Dropout(0.5, whole_samples=True)(packing.pack(torch.ones(40, 9, 1)), packing)
    assert set(Tokens(packing.unpack(rows), mask).mean().flatten().tolist()) == {0, 2}


def test_drop_path_takes_whole_samples_and_only_in_training():
    layer, inputs = Dropout(0.5, whole_samples=True), torch.ones(40, 3, 2)
    assert set(layer(inputs).sum((1, 2)).tolist()) == {0, 12}
    assert torch.equal(layer.eval()(inputs), inputs)


@pytest.mark.parametrize("keys", [4, 20, 80])
@pytest.mark.parametrize("rate", [0.0, 1e-9], ids=["no dropout", "with dropout"])
def test_attention_equals_torchs(rate, keys):
    theirs, ours = nn.MultiheadAttention(8, 2, batch_first=True), Attention(8, 2, rate)
    nn.init.normal_(theirs.in_proj_bias)
    ours.load_state_dict(theirs.state_dict())
    inputs = [torch.randn(2, length, 8, requires_grad=True) for length in (3, keys, keys)]
    mask = torch.tensor([[True, False, True, False], [True, True, True, False]])
    mask = mask.repeat(1, keys // 4)
    assert_same_with_gradients(ours(*inputs, mask), theirs(*inputs, ~mask)[0], inputs)


def test_time_is_measured_within_each_video():
    mask = torch.tensor([[True] * 4, [True, True, False, False]])
    assert with_endpoints(torch.zeros(2, 4, 1), mask)[1, :2].tolist() == [[0, 0, 0.5], [0, 0.5, 1]]
    slow = math.pi / 100
    wanted = pytest.approx([0, -1, math.sin(slow), math.cos(slow)], abs=1e-6)
    positions = clip_positions(mask, 4)
    assert positions[0, 1].tolist() == wanted
    assert positions[1, 0].tolist() == wanted


def test_saliency_is_the_product_of_both_projections():
    head, clips, summary = SaliencyHead(9), torch.randn(2, 5, 9), torch.randn(2, 9)
    wanted = (head.clip(clips) * head.summary(summary)[:, None]).sum(-1) / 3
    assert_same_with_gradients(head(clips, summary), wanted, list(head.parameters()))


def test_equal_slots_equal_slot_attention_from_one_vector():
    full, short = SlotAttention(8, 5, rounds=3), EqualSlots(8, (8,), rounds=3)
    short.load_state_dict(full.state_dict(), strict=False)
    start = torch.randn(1, 8)
    full.slots.data[:] = start
    clips = Tokens(torch.randn(1, 6, 8, requires_grad=True), torch.arange(6)[None] < 4)
    assert_same_with_gradients(short(clips, start).expand(1, 5, 8), full(clips), [clips.values])
