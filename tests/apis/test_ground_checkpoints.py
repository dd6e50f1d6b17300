import json

import numpy as np
import pytest
from helpers_language import ScriptedLLM
from helpers_moments import write_feature_folders
from helpers_runs import tiny_config
from helpers_search import crossing, squares_video
from hypothesis import given
from hypothesis import strategies as st

from mmground import Grounder
from mmground.apis import sliding
from mmground.apis.runs import evaluate, last_checkpoint
from mmground.engine.checkpoint import write_checkpoint
from mmground.engine.config import build_front_end, build_model, load_config
from mmground.errors import UserError
from mmground.io.annotations import read_annotations
from mmground.io.predictions import read_predictions
from mmground.registry import EXTRACTORS
from mmground.structures.rows import Prediction, Row

COLOUR_WORDS = {"front_end.text": {"_delete_": True, "type": "ColourWords"}}


def untrained_checkpoint(config, path, **meta):
    content = {"state_dict": build_model(config).state_dict(), "meta": meta}
    write_checkpoint(path, content, config, build_front_end(config).record_features())
    return path


def video_config(name, options=None):
    histogram = {"front_end.clips": {"_delete_": True, "type": "ColorHistogram"}}
    widths = {
        "model.clip_width": 64,
        "model.token_width": 5,
        "model.width": 16,
        "model.ffn_width": 16,
    }
    return load_config(name, options=histogram | COLOUR_WORDS | widths | (options or {}))


def test_a_tube_checkpoint_answers_as_the_test_command_does(generated, trained_run, tmp_path):
    config = tiny_config(generated, tmp_path)
    checkpoint = last_checkpoint(trained_run)
    evaluate(config, checkpoint, out=tmp_path / "pred.jsonl")
    rows = read_annotations(generated / config.ann_files.test).rows
    grounder = Grounder(checkpoint=checkpoint)
    tested = read_predictions(tmp_path / "pred.jsonl")
    for ours, theirs in zip(grounder.predict_rows(rows, generated), tested, strict=True):
        assert ours.windows == pytest.approx(theirs.windows, abs=1e-4)
    video = next(generated.rglob(f"{rows[0].vid.removesuffix('.mp4')}.mp4"))
    moments = grounder.ground(video, [rows[0].query])[0]
    assert moments[0].tube.boxes == pytest.approx(tested[0].tube.boxes, abs=0.01)
    assert len({moment.tube.boxes.tobytes() for moment in moments}) == len(moments) > 1


def test_a_sentence_of_unknown_words_is_refused(generated, trained_run):
    grounder = Grounder(checkpoint=last_checkpoint(trained_run))
    video = generated / "videos/test_0000.mp4"
    for sentence in ("The blorft in wug.", "红衣男子"):
        with pytest.raises(UserError, match="no word vector"):
            grounder(video, sentence)
    assert grounder(video, "The blorft in red.")["pred_tube"]


@pytest.fixture
def stored(tmp_path):
    """A checkpoint that learned from stored features, its Grounder's options, and a row."""
    root = tmp_path / "data"
    options = write_feature_folders(root) | COLOUR_WORDS
    config = load_config("mmground::moment_detr/moment_detr_qvhighlights.py", root, None, options)
    checkpoint = untrained_checkpoint(config, tmp_path / "model.pth")
    return Grounder(checkpoint=checkpoint, cfg_options={"ann_files": options["ann_files"]}), root


def test_stored_text_serves_only_the_data_sets_own_sentences(stored):
    grounder, root = stored
    own, colliding, fresh, same_words = grounder.predict_rows(
        [
            Row(1, "query 1", "v1"),
            Row(1, "a red door", "v1"),
            Row(77, "a red door", "v1"),
            Row(78, "query 1", "v1"),
        ],
        root,
    )
    assert np.array_equal(colliding.windows, fresh.windows)
    assert not np.allclose(own.windows, same_words.windows)


def test_a_video_file_is_never_given_stored_clips_by_its_name(stored, tmp_path):
    grounder, _ = stored
    video = squares_video(tmp_path / "v1.mp4", 1, crossing)
    with pytest.raises(UserError, match="learned from other features"):
        grounder(video, "query 1")
    with pytest.raises(UserError, match="never given the stored clip features"):
        grounder.predict_rows([Row(1, "query 1", "v1")], tmp_path)


def test_a_trained_config_needs_its_checkpoint():
    with pytest.raises(UserError, match="--checkpoint"):
        Grounder("mmground::moment_detr/moment_detr_custom.py")


def test_a_moment_model_slides_over_a_long_video(tmp_path):
    config = video_config("mmground::moment_detr/moment_detr_custom.py")
    grounder = Grounder(
        checkpoint=untrained_checkpoint(config, tmp_path / "m.pth", longest_duration=2)
    )
    video = squares_video(tmp_path / "two.mp4", 6, crossing)
    row = grounder(video, "a red square")
    starts, ends, scores = np.array(row["pred_relevant_windows"]).T
    assert (ends - starts).max() <= 2 and starts.min() < 2 and 4 < ends.max() <= 6
    assert (np.diff(scores) <= 0).all()
    assert len(row["pred_saliency_scores"]) == 6 and "pred_tube" not in row
    assert all(moment.tube is None for moment in grounder.ground(video, ["a red square"])[0])


def test_the_plug_in_expands_a_new_query(tmp_path, monkeypatch):
    monkeypatch.setitem(EXTRACTORS.module_dict, "ScriptedLLM", ScriptedLLM)
    path = tmp_path / "expanded.py"
    bases = ["moment_detr/moment_detr_custom.py", "_base_/plugins/query_expansion.py"]
    path.write_text(f"_base_ = {json.dumps([f'mmground::{base}' for base in bases])}")
    reply = "Start: A square starts to move.\nEnd: The square has stopped moving."
    llm = {"_delete_": True, "type": "ScriptedLLM", "script": {"a square moves": [reply]}}
    config = video_config(path, {"plugin.front_end.expander.llm": llm})
    grounder = Grounder(checkpoint=untrained_checkpoint(config, tmp_path / "m.pth"))
    assert grounder(squares_video(tmp_path / "two.mp4", 2, crossing), "a square moves")[
        "pred_relevant_windows"
    ]
    (replies,) = (tmp_path / "cache").glob("replies-v*/*.jsonl")
    assert "stopped moving" in replies.read_text()


@given(
    st.integers(0, 50), st.floats(1, 4000), st.floats(4, 200), st.sampled_from([0.5, 0.64, 1, 2])
)
def test_parts_cover_the_span_and_overlap(first_clip, length, longest, clip_seconds):
    span = first_clip * clip_seconds, first_clip * clip_seconds + length
    starts, ends = np.array(sliding.parts_of(span, longest, clip_seconds)).T
    assert (starts[0], ends[-1]) == pytest.approx(span)
    assert (starts[1:] < ends[:-1]).all() and (starts < ends).all()
    assert (ends - starts).max() <= 1.5 * longest + clip_seconds


def test_merging_keeps_the_better_of_two_sightings_and_favours_salient_clips():
    first = Prediction(0, np.array([[20, 24, 0.9], [26, 28, 0.6]]), np.array([0.0, 0, 4, 4]))
    second = Prediction(0, np.array([[25, 28, 0.7]]), np.array([0.0, 0, 1, 1]))
    merged = sliding.merge([first, second], first_clips=[10, 12], clip_seconds=2)
    assert merged.saliency_scores.tolist() == [0, 0, 2, 2, 1, 1]
    dulled = 0.9 * np.exp(-2 / np.sqrt(2 / 3))
    assert merged.windows == pytest.approx(np.array([[25, 28, 0.7], [20, 24, dulled]]))


def test_a_checkpoint_with_a_type_of_its_own_asks_for_its_config(tmp_path):
    config = video_config("mmground::moment_detr/moment_detr_custom.py")
    config.stored_features = None
    config.pipeline = [*config.pipeline, dict(type="SomeonesTransform")]
    grounder = Grounder(checkpoint=untrained_checkpoint(config, tmp_path / "own.pth"))
    squares_video(tmp_path / "clip.mp4", 1, crossing)
    with pytest.raises(UserError, match=r"SomeonesTransform is not a registered.*custom_imports"):
        grounder(tmp_path / "clip.mp4", "a red square")
