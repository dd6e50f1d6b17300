from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers_tubes import tubelet

from mmground.datasets import Draw, GroundingDataset
from mmground.datasets.transforms.clips import ResampleClips
from mmground.datasets.transforms.tubelets import SoftLabelFilter
from mmground.errors import UserError
from mmground.extractors.front_end import FrontEnd
from mmground.structures.rows import Row
from mmground.structures.sentence import Parse

ROW = Row(1, "The tall man sits down, waves and leaves.", "a", duration=20)


def dataset_of(folder, rows, steps, clip_seconds=2, **features):
    """Videos a, b and c have ten clips; the feature of clip i points along axis i."""
    (folder / "clip").mkdir()
    for vid, values in (dict.fromkeys("abc", np.eye(10)) | features).items():
        np.savez(folder / "clip" / f"{vid}.npz", features=values)
    (folder / "words.txt").write_text("man 1 0\ntall 0 1\nwaves 2 2\n")
    front_end = FrontEnd(
        stored_clips=dict(type="StoredClips", sources=[folder / "clip"], clip_seconds=clip_seconds),
        words=dict(type="GloVe", path=str(folder / "words.txt")),
        parser=dict(type="RuleParser"),
    )
    dataset = GroundingDataset(rows, folder, front_end, [dict(type=step) for step in steps])
    dataset.prepare()
    return dataset


def test_a_segment_keeps_the_clips_that_touch_it(tmp_path):
    sample = dataset_of(tmp_path, [replace(ROW, segment=(5.0, 10.5))], ["LoadClips"])[0]
    assert sample["clips"].argmax(axis=1).tolist() == [2, 3, 4, 5]
    assert (sample["offset"], sample["duration"]) == (4, 6.5)


def test_resampling_weighs_clips_by_their_time():
    sample = {"clips": np.float32([[0], [3], [6]]), "clip_seconds": 2.0, "duration": 5.0}
    np.testing.assert_allclose(ResampleClips(2)(sample)["clips"], [[1.5 / 2.5], [10.5 / 2.5]])


def test_a_wrong_clip_length_is_refused_with_the_right_one(tmp_path):
    with pytest.raises(UserError, match=r"lasts 1 s.*about 2\.00 s"):
        dataset_of(tmp_path, [ROW], [], clip_seconds=1)


def test_rows_with_unusable_features_are_left_out_with_the_cause(tmp_path):
    bad = {"nan": np.full((10, 10), np.nan), "wide": np.ones((10, 12)), "short": np.ones((3, 10))}
    rows = [replace(ROW, qid=vid, vid=vid) for vid in ["a", "b", "c", "absent", *bad]]
    dataset = dataset_of(tmp_path, rows, [], **bad)
    causes = {row.vid: cause for row, cause in dataset.left_out.items()}
    assert [row.vid for row in dataset.rows] == ["a", "b", "c"]
    assert causes.keys() == {"absent", *bad}
    assert "12 wide" in causes["wide"] and "lasts 6.0 s" in causes["short"]


def test_a_draw_picks_actions_and_keeps_the_subject(tmp_path):
    sample = dataset_of(tmp_path, [ROW], ["LoadWords", "LoadSubject"])[Draw(0, actions=(1, 3))]
    assert sample["query"] == "The tall man waves and leaves."
    assert sample["words"].tolist() == [[0, 0], [0, 1], [1, 0], [2, 2], [0, 0], [0, 0]]
    assert sample["subject_words"].tolist() == [[0, 0], [0, 1], [1, 0]]


def test_a_question_is_its_own_subject(tmp_path):
    row = replace(ROW, query="who waves at the man?")
    assert len(dataset_of(tmp_path, [row], ["LoadSubject"])[0]["subject_words"]) == 5


def test_a_third_of_the_words_is_hidden_and_content_words_more_often(tmp_path):
    dataset = dataset_of(tmp_path, [replace(ROW, query="the man and the dog and")], ["HideWords"])
    samples = [dataset[Draw(0, seed=(0, epoch))] for epoch in range(300)]
    hidden = np.array([sample["hidden"] for sample in samples])
    assert set(hidden.sum(axis=1)) == {2}
    assert hidden[:, [1, 4]].mean() > 1.8 * hidden[:, [0, 2, 3, 5]].mean()
    assert samples[0]["word_ids"].tolist() == [0, 2, 1, 0, 3, 1]


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        ([[0], [1], [2], [3], [4], [5]], [0, 2, 4, 5]),  # The authors' figure.
        ([[1, 1, 2], [1, 1, 1], [2]], [0, 2]),  # An unsteady label stays.
        ([[1], [3]], [0, 1]),  # Never none.
        ([[-1], [1]], [0]),
    ],
)
def test_the_soft_label_filter_keeps_what_could_be_a_woman(labels, kept):
    tubelets = [tubelet(range(len(own)), labels=own) for own in labels]
    front_end = FrontEnd(vocabulary=["person", "man", "woman", "boy", "girl", "child"])
    sample = {
        "row": ROW,
        "tubelets": tubelets,
        "_text": SimpleNamespace(parses={ROW.query: Parse("The woman", "woman", ())}),
        "_videos": SimpleNamespace(front_end=front_end),
    }
    assert SoftLabelFilter()(sample)["tubelets"] == [tubelets[index] for index in kept]
