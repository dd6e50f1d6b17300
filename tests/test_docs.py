import re
from pathlib import Path

import pytest
from helpers_runs import tiny_config

from mmground.apis.runs import evaluate, train

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *(page for name in ("docs", "configs", "projects") for page in (ROOT / name).rglob("*.md")),
]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_files_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
    for name in re.findall(r"(?<![\w/])(?:configs|tools|benchmarks)/[\w/]+\.(?:py|sh)", text):
        assert (ROOT / name).exists(), name


def test_the_extending_pages_parts_train(generated, tmp_path):
    text = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    for block in re.findall(r"```python\n(from dataclasses.*?)```", text, re.DOTALL):
        exec(block, {"__name__": "builtins"})
    config = tiny_config(generated, tmp_path, {"model.trm.clip_dim": 3, "model.srm.box_dim": 3})
    config.front_end.update(clips=None, detector=None)
    config.front_end.update(clips=dict(type="MeanColor"), detector=dict(type="WholePicture"))
    # An actor fills 1% to 5% of the picture.
    assert 0 < evaluate(config, train(config))["m_vIoU"] < 5
