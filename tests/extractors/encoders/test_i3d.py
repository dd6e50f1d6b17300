import numpy as np
import pytest
import torch

from mmground.errors import UserError
from mmground.extractors.encoders import I3D
from mmground.extractors.encoders.i3d_network import build_i3d, same_padding
from mmground.io.video import Frame

CLIPS = np.random.default_rng(0).integers(0, 256, (2, 5, 37, 40, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = build_i3d().eval().requires_grad_(False)
    for name, tensor in network.state_dict().items():
        if "conv3d" in name:
            tensor *= 2.5  # Keeps the signal alive through the depth.
        elif tensor.is_floating_point():
            tensor += 0.1 * torch.randn_like(tensor)
    return network


def published_layout(network):
    weights = {k: v for k, v in network.state_dict().items() if "num_batches" not in k}
    logits = {"weight": torch.zeros(400, 1024, 1, 1, 1), "bias": torch.zeros(400)}
    return weights | {f"logits.conv3d.{name}": value for name, value in logits.items()}


def test_names_and_shapes_are_those_of_the_published_file(network):
    weights = published_layout(network)
    assert len(weights) == 57 * 5 + 2
    assert weights["Conv3d_1a_7x7.conv3d.weight"].shape == (64, 3, 7, 7, 7)
    assert weights["Mixed_4e.b1b.conv3d.weight"].shape == (288, 144, 3, 3, 3)
    assert weights["Mixed_5c.b3b.bn.running_var"].shape == (128,)


def test_padding_is_tensorflows():
    padded = same_padding(torch.ones(1, 1, 16, 7, 4), kernel=(7, 3, 2), stride=(2, 2, 2))[0, 0]
    assert padded.shape == (21, 9, 4)
    assert padded[2:18, 1:8].all()


def test_features_equal_the_plain_network(network, tmp_path):
    path = tmp_path / "rgb.pt"
    torch.save(published_layout(network), path, _use_new_zipfile_serialization=False)
    expected = network(torch.tensor(CLIPS / 127.5 - 1).float().permute(0, 4, 1, 2, 3)).numpy()
    encoder, draws = I3D(weights=str(path), precision="float32"), torch.get_rng_state()
    features = encoder.encode_clips(CLIPS)
    assert features.shape == (2, 1024) and np.abs(expected[0] - expected[1]).max() > 0.01
    np.testing.assert_allclose(features, expected, atol=1e-4, rtol=1e-4)
    assert torch.equal(draws, torch.get_rng_state())


def test_the_picture_is_the_middle_224_of_256():
    image = np.zeros((512, 1024, 3), np.uint8)
    image[28:484, 284:740] = 200
    picture = I3D().picture(Frame.from_array(image))
    assert picture.shape == (224, 224, 3) and np.abs(picture - 200.0).max() <= 2


def test_missing_and_optical_flow_weights_are_named(tmp_path):
    with pytest.raises(UserError, match="piergiaj"):
        I3D(weights=str(tmp_path / "flow.pt")).encode_clips(CLIPS)
    torch.save({"Conv3d_1a_7x7.conv3d.weight": torch.zeros(64, 2, 7, 7, 7)}, tmp_path / "flow.pt")
    with pytest.raises(UserError, match=r"flow\.pt has no Conv3d_1a_7x7"):
        I3D(weights=str(tmp_path / "flow.pt")).encode_clips(CLIPS)
