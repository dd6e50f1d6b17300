import numpy as np
import pytest

from mmground.errors import VideoError
from mmground.extractors.encoders import StoredClips, StoredText


def stored(tmp_path, **arrays):
    for name, array in arrays.items():
        (tmp_path / name).mkdir()
        np.savez(tmp_path / name / "v.npz", features=array)
    return StoredClips(sources=[tmp_path / name for name in arrays], clip_seconds=2)


def test_sources_are_normalised_cut_and_joined_in_order(tmp_path):
    clips = stored(tmp_path, z=[[3, 4], [0, 0], [1, 1]], a=[[-2], [5]])
    np.testing.assert_allclose(clips.load("v"), [[0.6, 0.8, -1], [0, 0, 1]], atol=1e-5)
    assert clips.load("v").dtype == np.float32


def test_sources_with_different_clip_lengths_are_refused(tmp_path):
    with pytest.raises(VideoError, match=r"30 in .*clip, 15 in .*slowfast"):
        stored(tmp_path, clip=np.ones((30, 2)), slowfast=np.ones((15, 2))).load("v")


def test_missing_names_the_absent_sources(tmp_path):
    (line,) = StoredClips(sources=[tmp_path, tmp_path / "slowfast"], clip_seconds=1).missing()
    assert "slowfast" in line


def test_text_by_either_file_name(tmp_path):
    np.savez(tmp_path / "qid7.npz", last_hidden_state=np.full((3, 2), 7), pooler_output=np.ones(2))
    np.savez(tmp_path / "s13-d21.avi_0.npz", last_hidden_state=np.full((4, 2), 13))
    text = StoredText(folder=tmp_path)
    assert text.load(7).tolist() == text.load("7").tolist() == [[7, 7]] * 3
    assert text.load("s13-d21.avi_0").tolist() == [[13, 13]] * 4
    assert text.load(8) is None and text.load("other/qid7") is None
    assert StoredText(folder=tmp_path / "absent").load(7) is None
