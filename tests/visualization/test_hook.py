import logging
from types import SimpleNamespace

import pytest
from helpers_pictures import BLUE, ORANGE, coloured, found
from helpers_video_files import encode
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmground.errors import UserError
from mmground.io.annotations import Annotations
from mmground.registry import HOOKS
from mmground.structures.rows import Prediction, Row
from mmground.visualization.hook import picture_name


def show(rows, data, folder):
    annotations = Annotations(data / "val.jsonl", "jsonl", rows)
    videos = SimpleNamespace(clips=lambda row: SimpleNamespace(duration=2.0))
    runner = SimpleNamespace(
        logger=logging.getLogger("show"),
        test_evaluator=SimpleNamespace(metrics=[SimpleNamespace(annotations=annotations)]),
        test_dataloader=SimpleNamespace(dataset=SimpleNamespace(videos=videos)),
    )
    hook = HOOKS.build({"type": "ShowHook", "folder": str(folder)})
    hook.before_test(runner)
    windows = found(0, 0.2).windows
    hook.after_test_iter(runner, 0, None, [Prediction(row.qid, windows) for row in reversed(rows)])


def test_a_sheet_where_the_video_is_and_a_timeline_where_it_is_not(tmp_path, caplog):
    encode(tmp_path / "here.mp4", 10)
    (tmp_path / "broken.mp4").write_text("not a video")
    vids = ["here", "absent", "broken"]
    show(
        [Row(f"q{v[0]}", "A man.", v, windows=((0.2, 0.4),)) for v in vids],
        tmp_path,
        tmp_path / "s",
    )
    files = sorted((tmp_path / "s").iterdir())
    names = ["00001_qh_here.jpg", "00002_qa_absent.png", "00003_qb_broken.png"]
    assert [file.name for file in files] == names
    for file in files:
        assert coloured(Image.open(file), ORANGE).any() and coloured(Image.open(file), BLUE).any()
    assert "qid qb gets only a timeline" in caplog.text and "qid qa" not in caplog.text


def test_no_id_leaves_the_folder_or_takes_another_rows_file(tmp_path):
    qids = ["../../up", str(tmp_path / "abs"), "a/b", "a\\b", "A/B", "..", "\0", "𠮷" * 999]
    show([Row(qid, "A man.", qid) for qid in qids], tmp_path, tmp_path / "a/b/show")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {file.parent for file in files} == {tmp_path / "a/b/show"}
    assert len({file.name.casefold() for file in files}) == len(qids)


@given(st.text(st.characters()), st.text(st.characters()))
def test_names_suit_any_file_system(qid, vid):
    name = picture_name(12, Row(qid, "A man.", vid))
    assert name.split("_")[0] == "00012" and len(name.encode()) < 250
    assert not set(name) & set('/\\:*?"<>|. \0')


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"file: cannot be a folder.*--show-dir"):
        show([], tmp_path, tmp_path / "file")
