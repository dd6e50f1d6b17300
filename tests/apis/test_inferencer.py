import json

import numpy as np
import pytest
from helpers_search import SEARCHED, SIDE, crossing, squares_config, squares_video

from mmground import Grounder
from mmground.apis.runs import evaluate
from mmground.engine.config import load_config
from mmground.errors import UserError, VideoError
from mmground.io.video import read_frames
from mmground.io.video_writer import write_video
from mmground.structures.rows import Row


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return squares_video(tmp_path_factory.mktemp("videos") / "two.mp4", 6, crossing)


@pytest.fixture
def grounder(tmp_path):
    SEARCHED.clear()
    return Grounder(squares_config(tmp_path))


def best(row):
    return row["pred_relevant_windows"][0][:2]


def test_a_sentence_gets_its_moment_and_a_box_for_every_frame(grounder, video):
    row = json.loads(json.dumps(grounder(video, " the  red square ")))
    assert (row["qid"], row["query"], row["vid"]) == ("two", "the red square", str(video))
    assert best(row) == pytest.approx([1, 5], abs=0.11)
    tube = row["pred_tube"]
    left = 2 * (tube["start_frame"] + np.arange(len(tube["boxes"])))
    expected = np.stack([left, 0 * left + 10, left + SIDE, 0 * left + 10 + SIDE], axis=1)
    assert np.abs(tube["boxes"] - expected).max() <= 3


@pytest.mark.parametrize(
    ("sentence", "top"),
    [("a blue square", 60), ("a square moves to the left", 60), ("a square moves right", 10)],
)
def test_looks_and_movement_pick_the_candidate(grounder, video, sentence, top):
    assert grounder(video, sentence)["pred_tube"]["boxes"][0][1] == pytest.approx(top, abs=2)


def test_the_action_gives_the_interval(grounder, tmp_path):
    def there_and_back(time):
        return {"red": (100 - 30 * abs(time - 3), 40)}

    video = squares_video(tmp_path / "turn.mp4", 6, there_and_back)
    rows = grounder(video, ["a square moves right", "a square moves left", "a square"])
    assert np.array(list(map(best, rows))) == pytest.approx(
        np.array([[0, 3], [3, 6], [0, 6]]), abs=0.3
    )


def test_each_ranked_moment_has_its_own_tube(grounder, video):
    (first, second), absent = grounder.ground(video, ["a red square", "a horse"])
    assert [round(moment.tube.boxes[0, 1], -1) for moment in (first, second)] == [10, 60]
    assert second.windows[0, :2].tolist() == [0, 6]
    assert first.windows[0, 2] > second.windows[0, 2]
    assert absent == []
    assert grounder(video, "a horse")["pred_tube"] is None


def test_lists_give_every_pair_and_distinct_qids(grounder, video, tmp_path):
    twin = tmp_path / video.name
    twin.write_bytes(video.read_bytes())
    rows = grounder([video, twin], ["a red square", "a blue square"])
    assert [row["qid"] for row in rows] == ["two-1_0", "two-1_1", "two-2_0", "two-2_1"]
    assert list(range(0, 60, 2)) == SEARCHED  # Once, for all four.


def test_progress_is_reported_and_a_stopped_index_goes_on(grounder, video):
    def stop_late(share, step):
        if step.startswith("Finding") and share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grounder(video, "a red square", progress=stop_late)
    SEARCHED.clear()
    heard = []
    row = grounder(video, "a red square", progress=lambda share, step: heard.append(share))
    assert list(range(20, 60, 2)) == SEARCHED
    assert best(row) == pytest.approx([1, 5], abs=0.11)
    assert 0 < heard[0] < 0.1 and heard[-1] == 1 and max(heard) == 1


def test_reading_several_videos_is_one_rising_step(grounder, video, tmp_path):
    heard = []
    short = squares_video(tmp_path / "short.mp4", 2, crossing)
    grounder([short, video], "a square", progress=lambda *report: heard.append(report))
    shares = [share for share, step in heard if step == "Reading 2 videos"]
    assert shares == sorted(shares)
    assert [shares[19], shares[-1]] == pytest.approx([2 / 8, 1])


def test_a_long_video_is_searched_only_around_its_best_frames(tmp_path):
    def brief_red(time):
        return {"blue": (10, 60)} | ({"red": (90, 10)} if 21 <= time < 24 else {})

    video = squares_video(tmp_path / "long.mp4", 30, brief_red)
    options = {"front_end.search.whole_seconds": 10, "front_end.search.best_chunks": 4}
    SEARCHED.clear()
    row = Grounder(squares_config(tmp_path), cfg_options=options)(video, "a red square")
    assert best(row) == pytest.approx([21, 24], abs=0.21)
    assert list(range(180, 260, 2)) == SEARCHED


@pytest.mark.parametrize("cut", [1.9, 2.0, 2.1])
def test_a_moment_ends_at_a_cut_even_on_a_chunks_edge(grounder, tmp_path, cut):
    def two_shots(time):
        return {"red": (50, 40)} if time < cut - 0.01 else {"blue": (50, 40), "ground": 220}

    red, blue = grounder(
        squares_video(tmp_path / "cut.mp4", 4, two_shots), ["a red square", "a blue square"]
    )
    assert [*best(red), *best(blue)] == pytest.approx([0, cut, cut, 4])


def test_a_video_of_one_frame(grounder, tmp_path):
    video = squares_video(tmp_path / "still.mp4", 0.1, crossing)
    assert len(grounder(video, "a square moves left")["pred_tube"]["boxes"]) == 1


def test_frames_that_stay_on_screen_for_many_chunks(grounder, video, tmp_path):
    pictures = [frame.image for frame in read_frames(video, 1, 2)]
    times = [0, 0.1, 0.2, 7, 7.1, 7.2, 7.3, 15, 15.1, 15.2]
    write_video(tmp_path / "screen.mp4", zip(times, pictures, strict=True))
    (moments,) = grounder.ground(tmp_path / "screen.mp4", "a red square")
    red = [moment.tube for moment in moments if moment.tube.boxes[0, 1] < 20]
    assert sum(len(tube.boxes) for tube in red) == 10


def test_bad_input_is_refused_before_any_work(grounder, video, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    for other in ("absent.mp4", "text.mp4"):
        with pytest.raises(VideoError, match=other):
            grounder([video, tmp_path / other], "a square")
    for sentences in (["a square", "?!"], "", None, []):
        with pytest.raises(UserError):
            grounder(video, sentences)
    for sentence in ("красный квадрат", "红色方块", "12345"):
        with pytest.raises(UserError, match="only English"):
            grounder(video, ["a square", sentence])
    assert not SEARCHED


def test_an_unreadable_row_of_a_file_gets_an_empty_prediction(grounder, video, capsys):
    rows = [Row(1, "красный квадрат", video.name), Row(2, "a red square 红", video.name)]
    foreign, mixed = grounder.predict_rows(rows, video.parent)
    assert not len(foreign.windows) and foreign.seeks_tube
    assert mixed.windows[0, :2] == pytest.approx([1, 5], abs=0.11)
    assert "only English" in capsys.readouterr().err


def test_the_test_command_runs_the_preset_inside_each_segment(video, tmp_path):
    row = {
        "query": "a blue square",
        "vid": str(video),
        "segment": [2, 4],
        "relevant_windows": [[2, 4]],
    }
    (tmp_path / "val.jsonl").write_text(json.dumps(row))
    SEARCHED.clear()
    assert (
        evaluate(load_config(squares_config(tmp_path), tmp_path, tmp_path / "work"))["mIoU"] == 100
    )
    assert list(range(20, 40, 2)) == SEARCHED
