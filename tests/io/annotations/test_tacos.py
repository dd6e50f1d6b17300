from helpers_annotations import plain, write_json

from mmground.io.annotations import read_annotations

VIDEO = {"sentences": ["she cuts", "she washes"], "fps": 25, "num_frames": 500}


def test_frames_become_seconds_and_ids_are_lighthouses(tmp_path):
    video = {"timestamps": [[50, 125], [400, 510]], **VIDEO}
    annotations = read_annotations(write_json(tmp_path / "a", {"s30-d52.avi": video}))
    assert [(row.qid, row.vid, row.duration, row.windows) for row in annotations.rows] == [
        ("s30-d52_0", "s30-d52", 20, ((2, 5),)),
        ("s30-d52_1", "s30-d52", 20, ((16, 20),)),
    ]
    assert (annotations.format, annotations.mended) == ("tacos", {"ends_clipped": 1})


def test_timestamps_that_do_not_pair_with_sentences_are_not_used(tmp_path):
    path = write_json(tmp_path / "a", {"v.avi": {**VIDEO, "timestamps": [[1, 2]]}, "w.avi": None})
    annotations = read_annotations(path)
    assert [fault.qid for fault in annotations.faults] == ["v_0", "v_1", "w_0"]
    assert "2 sentences and 1 timestamps" in str(annotations.faults[0])
    bare = read_annotations(write_json(tmp_path / "b", {"v.avi": VIDEO}))
    assert plain(read_annotations(path, labels=False).rows) == plain(bare.rows)
