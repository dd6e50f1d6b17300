import csv

import pytest
from helpers_annotations import plain
from hypothesis import given
from hypothesis import strategies as st

from mmground.errors import UserError
from mmground.io.annotations import read_annotations


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_annotations(tmp_path / "a.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'qid,video,query,start,end\n7,a b.mp4,"A man, waving",2.5,62.1\n',
        "\ufeffQID;Video;Query;Start;End\r\n7;a b.mp4;A man, waving;2,5;62,1\r\n;;;;\r\n",
        "\nClips;;\n\n;End (s);Start time;QUERY;qid;video\n;1:02,1;0:02,5;A man, waving;7;a b.mp4",
        "sep=\t\nqid\tvideo\tquery\tstart\tend\n7.0\ta b.mp4\tA man, waving\t2.5 s\t00:01:02.1\t",
        'qid, video, query, start, end\r7, a b.mp4 , "A man,\nwaving", "2,5", "62,1"\r',
        'qid,video,query,start,end\n7,a b.mp4,"A man, waving" ,２．５,62.1\n'
        "qid,video,query,start,end",
    ],
)
def test_every_way_of_saving_gives_the_same_row(read, text):
    annotations = read(text)
    (row,) = annotations.rows
    assert (annotations.format, annotations.faults) == ("csv", [])
    assert (row.qid, row.vid, row.query) == ("7", "a b.mp4", "A man, waving")
    assert row.windows == ((2.5, 62.1),)


@pytest.mark.parametrize(
    ("delimiter", "start", "end", "seconds"),
    [
        (",", "1", "1.250", 1.25),
        (";", "1", "1,250", 1.25),
        (";", "1", "1.250", 1.25),
        (",", '"0,5"', '"1,250"', 1.25),
        (",", "1", '"1,250.5"', 1250.5),
        (";", "1", "1.250,5", 1250.5),
        (";", "1", "1\u00a0250", 1250),
        (",", "1", "75:00", 4500),
        (",", "1", "1:00:02", 3602),
    ],
)
def test_times(read, delimiter, start, end, seconds):
    rows = [("video", "query", "start", "end"), ("a", "x", start, end)]
    assert read("\n".join(map(delimiter.join, rows))).rows[0].windows[0][1] == seconds


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('a,x,1,"1,250"', "could be 1.250 or 1250"),
        ("a,x,1,1:75", "end is '1:75'"),
        ("a,x,1,1:02:00 AM", "end is '1:02:00 AM'"),
        ("a,x,NaN,2", "start is 'NaN'"),
        ("a,x,1,", "end is missing"),
        ("a,x,-1,2", "start is -1"),
        ("a,,1,2", "query is empty"),
        ("a,a man, waving,1,2", "5 cells and the header 4"),
        ("a,a man, waving,,", "5 cells and the header 4"),
        ('a,"a man,1,2', "never closed"),
        ("1.07126E+10,x,1,2", "rounded by a spreadsheet"),
    ],
)
def test_a_bad_row_costs_no_other(read, line, cause):
    annotations = read(f'video,query,start,end\nb,x,1,2\n{line}\nc,"y",1,2\nd,z,,\n')
    assert [row.vid for row in annotations.rows] == ["b", "c", "d"]
    (fault,) = annotations.faults
    assert fault.where == "line 3"
    assert cause in fault.problem


def test_a_point_among_decimal_commas_is_not_guessed(read):
    (fault,) = read("video;query;start;end\na;x;0,5;1.250").faults
    assert "could be 1.250 or 1250" in fault.problem


def test_ids_that_only_look_like_numbers_stay_as_typed(read):
    rows = read("qid,video,query\n1.0,a,x\n1.1,a,x\n007,a,x").rows
    assert [row.qid for row in rows] == ["1.0", "1.1", "007"]


def test_other_columns_are_named_and_not_misread(read):
    annotations = read("video,query,start,end,duration,start_frame\na,x,2,6,4,50")
    assert annotations.rows[0].windows == ((2, 6),)
    assert annotations.notes == [
        "The column 'duration' is not read.",
        "The column 'start_frame' is not read.",
    ]


def test_two_columns_of_one_meaning_are_refused(read):
    with pytest.raises(UserError, match="'Query' and 'sentence' mean the same"):
        read("video,Query,sentence\na,x,y")


def test_without_labels_times_are_not_judged(read):
    broken = read("video,query,start,end\na,x,soon,\na,y,5,2", labels=False)
    assert plain(broken.rows) == plain(read("video,query\na,x\na,y").rows)


@given(
    st.lists(
        st.tuples(st.text('ab,;"\t\n é#{', max_size=12), st.integers(1, 10**6)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["query", "video", "start", "end"])
        writer.writerows([f"{text}x", "v", 0, end / 100] for text, end in rows)
    assert [(row.query, row.windows) for row in read_annotations(path).rows] == [
        (" ".join(f"{text}x".split()), ((0, end / 100),)) for text, end in rows
    ]
