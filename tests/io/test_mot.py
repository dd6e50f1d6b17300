import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.errors import VideoError
from mmground.io.mot import read_mot


def read(folder, text):
    path = folder / "det.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_mot(path)


@pytest.mark.parametrize(
    "text",
    [
        "1,-1,10.5,20,30,40,0.5,2,-1,-1\n3,7,1,2,3,4,1,-1,-1,-1\n",
        "\ufeff3, 7, 1, 2, 3, 4\r\n\r\n1, -1, 10.5, 20, 30, 40, 0.5, 2,\r\n,,,,,\r\n",
        "# mine\n1 -1 10.5 20 30 40 0.5 2\n3\t7\t1\t2\t3\t4\t-1\t4.48",
        "frame;id;x;y;w;h;score;class\n1;;10,5;20;30;40;0,5;2\n3;7;1;2;3;4;;dog",
        '"frame","id","x","y","w","h"\n"1.0e+00","-1","10.5","20","30","40",".5","2"\n3,7,4,6,-3,-4',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    rows = read(tmp_path, text)
    assert rows.frames.tolist() == [0, 2]
    assert rows.identities.tolist() == [-1, 7]
    assert rows.boxes.tolist() == [[10.5, 20, 40.5, 60], [1, 2, 4, 6]]
    assert rows.scores.tolist() == [0.5, 1]
    assert rows.classes.tolist() == [2, -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,-1,1,2,3,4\n\n2,-1,1,2", "line 3: it has 4 columns"),
        ("1,-1,1,2,3,4\n2,-1,nan,2,3,4", "line 2: the left is 'nan'"),
        ("1e30,-1,1,2,3,4", "line 1: the frame"),
        ("0,-1,1,2,3,4", "line 1: .*counted from 1"),
        ("0.04,-1,1,2,3,4", "line 1: .*whole numbers"),
        ("1,-1,1,2,3,4,87", "line 1: the score is 87"),
        ("frame,id,x1,y1,x2,y2\n1,-1,1,2,3,4", "line 1: .*corners"),
        ("frame,id,score,x,y,w,h\n1,-1,.9,1,2,3,4", "line 1: .*order"),
        ("img001.jpg,-1,1,2,3,4", "line 1: the frame is 'img001.jpg'"),
        ("1,-1,0.1,0.2,0.3,0.4", "in pixels"),
        ("1,-1,1,2,3,4".encode("utf-16"), "UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(VideoError, match=f"det.txt.*{message}"):
        read(tmp_path, text)


def test_an_empty_file_has_no_boxes(tmp_path):
    assert read(tmp_path, "").boxes.shape == (0, 4)


@given(st.text('0123456789,;.-e \n\tnaif#"'))
def test_any_text_gives_sound_rows_or_a_message(tmp_path_factory, text):
    try:
        rows = read(tmp_path_factory.getbasetemp(), "1,-1,5,5,5," + text)
    except VideoError:
        return
    assert np.isfinite(rows.boxes).all()
    assert ((rows.scores >= 0) & (rows.scores <= 1)).all()
