import json
import subprocess
import sys

import pytest
from helpers_search import SEARCHED, crossing, squares_config, squares_video
from PIL import Image

from mmground.cli import main
from mmground.io.cache import CacheEntry
from mmground.io.video import read_frames


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    squares_video(tmp_path / "two.mp4", 6, crossing)
    SEARCHED.clear()

    def run(*arguments):
        config = ["--config", squares_config(tmp_path)] if arguments[0] == "ground" else []
        status = main([*arguments, *config])
        out, err = capsys.readouterr()
        return status, json.loads(out or "null"), err

    return run


def write_rows(path, *rows):
    path.write_text("\n".join(map(json.dumps, rows)))


def test_the_printed_row_is_scored_and_drawn(run, tmp_path):
    pictures = ["--render", "new/out.mp4", "--sheet", "sheet.png", "--cut", "cut.mp4"]
    _, row, _ = run("ground", "two.mp4", "a blue square", *pictures)
    write_rows(tmp_path / "pred.jsonl", row)
    truth = {"qid": "two", "query": "a blue square", "vid": "two", "relevant_windows": [[0, 6]]}
    write_rows(tmp_path / "rows.jsonl", truth)
    assert run("score", "--ann", "rows.jsonl", "--pred", "pred.jsonl")[1]["mIoU"] == 100
    assert [len(list(read_frames(name))) for name in ("new/out.mp4", "cut.mp4")] == [60, 60]
    assert Image.open("sheet.png").format == "PNG"


def test_several_answers_number_their_files(run, tmp_path):
    _, rows, err = run("ground", "two.mp4", "a horse", "a red square", "--cut", "cut.mp4")
    assert [row["qid"] for row in rows] == ["two_0", "two_1"]
    assert [path.name for path in tmp_path.glob("cut*")] == ["cut-2.mp4"]
    assert "Nothing was found for 'a horse'" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a square", "--render", "./two.mp4"], "one of the inputs"),
        (["a square", "--cut", "absent/../two.mp4"], "one of the inputs"),
        (["a square", "--cut", "link.mp4"], "one of the inputs"),
        (["a square", "--out", "two.mp4"], "named as a video"),
        (["a square", "--render", "x.mp4", "--cut", "x.mp4"], "same name"),
        (["a square", "--render", "x.txt"], "kind of video"),
        (["a square", "--sheet", "x.mp4"], "kind of picture"),
        (["a square", "--sheet", "two.mp4/x.png"], "cannot be written"),
        (["a", "red", "square"], "in quotes"),
        (["..."], "no words"),
        (["absent.mp4", "a square"], "no video at"),
        ([], "Give a sentence"),
        (["a square", "--ann", "rows.jsonl"], "either"),
    ],
)
def test_mistakes_are_refused_before_the_work(run, tmp_path, arguments, message):
    (tmp_path / "link.mp4").symlink_to("two.mp4")
    before = (tmp_path / "two.mp4").read_bytes()
    status, out, err = run("ground", "two.mp4", *arguments)
    assert (status, out, SEARCHED) == (2, None, [])
    assert message in err
    assert (tmp_path / "two.mp4").read_bytes() == before


def test_an_unreadable_video_loses_only_its_own_rows(run, tmp_path):
    (tmp_path / "cut_off.mp4").write_bytes((tmp_path / "two.mp4").read_bytes()[:-900])
    vids = ("cut_off", "two", "absent")
    write_rows(tmp_path / "rows.jsonl", *({"query": "a red square", "vid": vid} for vid in vids))
    status, _, err = run("ground", "--ann", "rows.jsonl", "--out", "pred.jsonl")
    rows = list(map(json.loads, (tmp_path / "pred.jsonl").read_text().splitlines()))
    assert [(row["vid"], bool(row["pred_tube"])) for row in rows] == [(v, v == "two") for v in vids]
    assert status == 0 and "cut_off.mp4" in err and "'absent'" in err
    assert run("ground", "--ann", "rows.jsonl", "--out", "rows.jsonl")[0] == 2


def test_clearing_the_cache_deletes_only_its_entries(run, cache_dir):
    entry = CacheEntry("clips", "key")
    entry.write({"features": [0.0] * 125_000})
    others = ["replies-v1/model.jsonl", "notes.txt", "v1/clips/ab/mine.npz", "videos/a/b/c.npz"]
    for name in others:
        (cache_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (cache_dir / name).write_text("mine")
    assert run("cache")[1]["kinds"] == {"clips": {"files": 1, "megabytes": 1.0}}
    assert entry.exists()
    assert run("cache", "--clear")[1]["cleared"] == {"files": 1, "megabytes": 1.0}
    assert not entry.exists()
    assert all((cache_dir / name).read_text() == "mine" for name in others)


def test_help_and_refusals_need_no_torch():
    program = (
        "import sys, mmground.cli; mmground.cli.main(['ground', 'absent.mp4', 'a dog']);"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
