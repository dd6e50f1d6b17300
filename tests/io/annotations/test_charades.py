import pytest
from helpers_annotations import plain, row, write_lines

from mmground.io.annotations import read_annotations

LINES = "AB1 24.3 31.5##a door, opening ## slowly", "AB1 8 7##b", "CD2 1 2 no mark", "AB1 0 3##c"


def test_bad_lines_are_listed_and_keep_their_numbers(tmp_path):
    annotations = read_annotations(write_lines(tmp_path / "a.txt", *LINES))
    assert annotations.format == "charades_sta"
    assert [(each.qid, each.query, each.windows) for each in annotations.rows] == [
        ("AB1_0", "a door, opening ## slowly", ((24.3, 31.5),)),
        ("AB1_2", "c", ((0, 3),)),
    ]
    assert [(each.where, each.qid) for each in annotations.faults] == [
        ("line 2", "AB1_1"),
        ("line 3", "CD2_0"),
    ]
    assert "2 rows have no duration" in annotations.notes[0]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("Charades_v1_test.csv", ["id,script,length", 'AB1,"x, y",30.96', "CD2,z,"]),
        ("charades_test_release.jsonl", [row(vid="AB1", duration=30.96), "{"]),
    ],
)
def test_durations_come_from_a_file_beside(tmp_path, name, lines):
    write_lines(tmp_path / name, *lines)
    annotations = read_annotations(write_lines(tmp_path / "a.txt", *LINES))
    assert (annotations.rows[0].duration, annotations.rows[0].windows) == (30.96, ((24.3, 30.96),))
    assert (annotations.mended, annotations.notes) == ({"ends_clipped": 1}, [])


def test_without_labels_times_are_not_judged(tmp_path):
    broken = write_lines(tmp_path / "a.txt", "A 8 7##x", "A soon##y")
    bare = write_lines(tmp_path / "b.txt", "A##x", "A##y")
    assert plain(read_annotations(broken, labels=False).rows) == plain(read_annotations(bare).rows)
