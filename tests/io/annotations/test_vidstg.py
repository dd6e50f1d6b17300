import pytest
from helpers_annotations import plain, write_json

from mmground.io.annotations import read_annotations


def relation(vid="42", **changes):
    return {
        "vid": vid,
        "fps": 10,
        "frame_count": 50,
        "used_segment": {"begin_fid": 10, "end_fid": 29},
        "temporal_gt": {"begin_fid": 12, "end_fid": 15},
        "captions": [{"description": "a child holds a toy.", "target_id": 0}],
        "questions": [{"description": "what does the child hold?", "target_id": 3}],
        **changes,
    }


def write_boxes(folder, frames=50):
    def box(tid, frame):
        return {"tid": tid, "bbox": {"xmin": frame, "ymin": tid, "xmax": 99, "ymax": 88}}

    trajectories = [[box(3, frame), box(0, frame)] for frame in range(frames)]
    return write_json(folder / "vidor/training/0001/42.json", {"trajectories": trajectories})


def test_each_sentence_gets_its_own_targets_boxes_in_whole_video_frames(tmp_path):
    write_boxes(tmp_path)
    annotations = read_annotations(
        write_json(tmp_path / "a", [relation(), relation("7"), relation()])
    )
    rows = plain(annotations.rows)
    assert annotations.format == "vidstg"
    assert [row["qid"] for row in rows] == ["42_0", "42_1", "7_0", "7_1", "42_2", "42_3"]
    assert [row["kind"] for row in rows] == ["declarative", "interrogative"] * 3
    for row in rows:
        assert (row["duration"], row["segment"], row["windows"]) == (5, (1, 3), ((1.2, 1.5),))
    child, toy = ((12, [[frame, tid, 99, 88] for frame in (12, 13, 14)]) for tid in (0, 3))
    assert [row["tube"] for row in rows] == [child, toy, None, None, child, toy]
    assert "2 rows have an interval but no boxes" in annotations.notes[0]


def test_a_target_without_boxes_spoils_only_its_sentence(tmp_path):
    write_boxes(tmp_path)
    lost = relation(questions=[{"description": "who?", "target_id": 9}])
    annotations = read_annotations(write_json(tmp_path / "a", [lost]))
    (fault,) = annotations.faults
    assert [row.qid for row in annotations.rows] == ["42_0"]
    assert (fault.where, fault.qid, fault.kind) == (
        "relation 1, question 1",
        "42_1",
        "interrogative",
    )
    assert "no box for target_id 9 in frame 12" in fault.problem


@pytest.mark.parametrize("content", ['{"trajectories": [[', "{}", '{"trajectories": [[], 5]}'])
def test_a_broken_box_file_is_named(tmp_path, content):
    write_boxes(tmp_path).write_text(content)
    annotations = read_annotations(write_json(tmp_path / "a", [relation(), relation("7")]))
    assert [row.vid for row in annotations.rows] == ["7", "7"]
    assert ["42.json" in fault.problem for fault in annotations.faults] == [True, True]


def test_without_labels_neither_intervals_nor_boxes_are_judged(tmp_path):
    write_boxes(tmp_path, frames=1)
    broken = write_json(tmp_path / "a", [relation(temporal_gt="soon"), relation()])
    bare = write_json(tmp_path / "b", [relation(temporal_gt=None)] * 2)
    assert len(read_annotations(broken).faults) == 4
    rows = read_annotations(broken, labels=False).rows
    assert plain(rows) == plain(read_annotations(bare).rows)
    assert [row.segment for row in rows] == [(1, 3)] * 4
