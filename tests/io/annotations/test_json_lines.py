import json

import pytest
from helpers_annotations import plain, row, write_json, write_lines
from hypothesis import given
from hypothesis import strategies as st

from mmground.errors import UserError
from mmground.io.annotations import read_annotations, text

FULL = row(
    7,
    duration=17.5,
    segment=[1, 9],
    kind="Interrogative",
    relevant_windows=[[2, 6.5], [7, 8]],
    tube={"start_frame": 60, "boxes": [[1, 2, 30, 40.5]]},
    relevant_clip_ids=[1, 2],
    saliency_scores=[[4, 3, 2], [0, 1, 2]],
)
BAD_LABELS = [
    ({"relevant_windows": [[6, 2]]}, "starts at 6 and ends at 2"),
    ({"relevant_windows": [[2, 2]]}, "starts at 2 and ends at 2"),
    ({"relevant_windows": [[-1, 2]]}, "start is -1"),
    ({"relevant_windows": [[1, float("nan")]]}, "end is nan"),
    ({"relevant_windows": [[1, True]]}, "end is True"),
    ({"relevant_windows": [[1, 10**400]]}, "end is 1000"),
    ({"relevant_windows": [[1, 2, 3]]}, "[start, end]"),
    ({"relevant_windows": "2-6"}, "a list"),
    ({"relevant_windows": [[18, 20]]}, "the video ends at 17.5"),
    ({"tube": {"boxes": [[0, 0, 1, 1]]}}, "start_frame is missing"),
    ({"tube": {"start_frame": 1.5, "boxes": [[0, 0, 1, 1]]}}, "whole number"),
    ({"tube": {"start_frame": 0, "boxes": []}}, "four numbers"),
    ({"tube": {"start_frame": 0, "boxes": [[0, 0, 1, 1], [0, 0]]}}, "four numbers"),
    ({"tube": {"start_frame": 0, "boxes": [[0, 0, 1, None]]}}, "NaN, infinity or null"),
    ({"tube": {"start_frame": 3, "boxes": [[0, 0, 1, 1], [50, 50, 9, 9]]}}, "frame 4"),
    ({"relevant_clip_ids": [1]}, "each of the 1 relevant_clip_ids"),
    ({"relevant_clip_ids": [1, 1]}, "different clip numbers"),
    ({"relevant_clip_ids": [-1, 1]}, "counted from 0"),
    ({"saliency_scores": [[], []]}, "from 1 to 100"),
]


def test_every_field_is_read(tmp_path):
    annotations = read_annotations(write_lines(tmp_path / "a.txt", FULL))
    assert annotations.format == "jsonl"
    assert plain(annotations.rows) == [
        {
            "qid": 7,
            "query": "a dog runs",
            "vid": "clip",
            "duration": 17.5,
            "segment": (1, 9),
            "kind": "interrogative",
            "windows": ((2, 6.5), (7, 8)),
            "tube": (60, [[1, 2, 30, 40.5]]),
            "relevant_clip_ids": (1, 2),
            "saliency_scores": ((4, 3, 2), (0, 1, 2)),
            "size": None,
        }
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)),
        lambda rows: "".join(f"\ufeff{json.dumps(each)}\n" for each in rows),
        lambda rows: "\n".join(json.dumps(each, indent=2) for each in rows),
        lambda rows: "\n".join(json.dumps(dict(reversed(each.items()))) for each in rows),
        lambda rows: json.dumps(rows, indent=1),
        lambda rows: json.dumps(rows).replace("17.5", '"17.5"').replace('"qid": 7', '"qid": 7.0'),
    ],
)
def test_other_ways_of_saving_give_the_same_rows(tmp_path, save):
    rows = [FULL, row("b")]
    (tmp_path / "other").write_bytes(save(rows).encode())
    clean = read_annotations(write_lines(tmp_path / "clean", *rows))
    assert plain(read_annotations(tmp_path / "other").rows) == plain(clean.rows)


def test_missing_ids_count_each_videos_sentences(tmp_path):
    rows = [{"query": "x", "vid": vid} for vid in ("a", 12, "a")]
    found = read_annotations(write_lines(tmp_path / "a", *rows)).rows
    assert [(each.qid, each.vid) for each in found] == [("a_0", "a"), ("12_0", "12"), ("a_1", "a")]


def test_ends_past_the_video_are_clipped_and_counted(tmp_path):
    path = write_lines(tmp_path / "a", row(duration=10, relevant_windows=[[8, 12], [1, 10]]))
    annotations = read_annotations(path)
    assert annotations.rows[0].windows == ((8, 10), (1, 10))
    assert annotations.mended == {"ends_clipped": 1}


@pytest.mark.parametrize(("change", "cause"), BAD_LABELS)
def test_a_bad_label_is_a_fault_only_when_labels_are_read(tmp_path, change, cause):
    path = write_lines(tmp_path / "a.jsonl", row(1), {**FULL, **change}, row(2))
    annotations = read_annotations(path)
    (fault,) = annotations.faults
    assert [each.qid for each in annotations.rows] == [1, 2]
    assert (fault.qid, fault.kind) == (7, "interrogative")
    assert str(fault).startswith(f"{path}, line 2 (qid 7): ")
    assert cause in str(fault)

    bare = row(7, duration=17.5, segment=[1, 9], kind="interrogative")
    expected = read_annotations(write_lines(tmp_path / "b", row(1), bare, row(2)))
    assert plain(read_annotations(path, labels=False).rows) == plain(expected.rows)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (row(query=" \n"), "query is empty"),
        (row(query="?!"), "has no words"),
        (row(query=5), "query is 5"),
        (row(query="a" * 10_001), "10,001 characters"),
        (row(query="a\0"), "NUL"),
        (row(vid=None), "vid is missing"),
        (row(qid=[1]), "qid is [1]"),
        (row(qid="9"), "line 1 has the same qid"),
        (row(duration=0), "above 0"),
        (row(kind="other"), "declarative or interrogative"),
        (row(format_version=2), "Upgrade"),
        ('{"qid": 1, "query": "cut of', "not valid JSON at column 21"),
        ("[" * 100_000, "nested too deeply"),
        ('{"qid": ' + "1" * 5000 + "}", "too long"),
        ("[1, 2]", "a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_costs_no_other(tmp_path, line, cause):
    annotations = read_annotations(write_lines(tmp_path / "a", row(9), line, row(3)))
    assert [each.qid for each in annotations.rows] == [9, 3]
    (fault,) = annotations.faults
    assert fault.where == "line 2"
    assert cause in fault.problem
    assert len(fault.problem) < 200


@pytest.mark.parametrize("query", ["一个人开门", "<b>{0}</b> %s {query}", "=SUM(A1)", "a" * 10_000])
def test_sentences_stay_as_typed(tmp_path, query):
    assert read_annotations(write_lines(tmp_path / "a", row(query=query))).rows[0].query == query


def test_bytes_of_another_encoding_spoil_only_their_row(tmp_path):
    lines = [json.dumps(each, ensure_ascii=False) for each in (row(1, query="café"), row(2))]
    (tmp_path / "a").write_bytes("\n".join(lines).encode("cp1252"))
    annotations = read_annotations(tmp_path / "a")
    assert [each.qid for each in annotations.rows] == [2]
    assert b"Save the file as UTF-8" in str(annotations.faults[0]).encode()


def test_a_huge_line_is_skipped_unparsed(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 100)
    annotations = read_annotations(write_lines(tmp_path / "a", row(query="a" * 500), row(2), "{"))
    assert [each.qid for each in annotations.rows] == [2]
    assert [fault.where for fault in annotations.faults] == ["line 1", "line 3"]
    assert "over 100 characters" in annotations.faults[0].problem


def test_a_huge_document_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_DOCUMENT_BYTES", 10)
    with pytest.raises(UserError, match="over 10 bytes"):
        read_annotations(write_json(tmp_path / "a", [row()]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (b"[]", "no rows"),
        ("video,query\na,b".encode("utf-16"), "UTF-16"),
        (b"file,text\na,b", "starts with 'file,text'"),
        (b'{"qid": 1, "pred_relevant_windows": []}', "holds predictions"),
        (b'{"video_id": "1", "trajectories": []}', "VidOR's boxes"),
        (b'{"a.mp4": {"caption": "x"},\n "b.mp4": {"capt', "line 2, column 12"),
        (b'{"a.mp4": {"caption": "x"}} {}', "Extra data"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "some.file").write_bytes(content)
    with pytest.raises(UserError, match=f"some.file.*{cause}"):
        read_annotations(tmp_path / "some.file")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(UserError, match="gone: No such file"):
        read_annotations(tmp_path / "gone")
    with pytest.raises(UserError, match="not a plain file"):
        read_annotations(tmp_path)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["start_frame", "boxes"]), inner)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(list(FULL)), ANY_JSON, max_size=2))
def test_any_line_is_a_row_or_a_fault(tmp_path_factory, change):
    path = write_lines(tmp_path_factory.getbasetemp() / "any.jsonl", {**FULL, **change})
    annotations = read_annotations(path)
    assert len(annotations.rows) + len(annotations.faults) == 1
    for each in annotations.rows:
        assert all(0 <= start < end <= (each.duration or 1e6) for start, end in each.windows)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"tube": {"start_frame": 0, "boxes": [[0.1, 0.2, 0.5, 1.02]]}}, "fractions"),
        ({"relevant_clip_ids": [999_999], "saliency_scores": [[4] * 100]}, "over 2,000,000"),
    ],
)
def test_labels_in_other_units_are_not_scored(tmp_path, labels, cause):
    (fault,) = read_annotations(write_lines(tmp_path / "a.jsonl", row(**labels))).faults
    assert cause in fault.problem
