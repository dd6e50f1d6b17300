"""The web page, driven in headless Chromium. Set APP_SCREENSHOTS to a folder to keep pictures."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from helpers_video_files import encode

from mmground.apis.app import launch, serving
from mmground.errors import UserError
from mmground.io.predictions import read_predictions
from mmground.structures.rows import Prediction, Tube
from mmground.visualization import render_video

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ENVIRONMENT = dict(os.environ)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:gradio")
needs_gradio = pytest.mark.skipif(not find_spec("gradio"), reason="needs the app extra")
MARKUP = '<img src=x onerror="window.ran=1"> **男人** ${window.ran=1} {{7}}'
BOXES = [16, 12, 48, 36], [4, 8, 20, 40]
MOMENTS = [
    Prediction(0, np.array([[2.0, 3.6, 0.9]]), tube=Tube(50, np.tile(BOXES[0], (40, 1)))),
    Prediction(0, np.array([[0.4, 1.6, 0.25]]), tube=Tube(10, np.tile(BOXES[1], (30, 1)))),
]


class FakeGrounder:
    def __init__(self):
        self.asked = []
        self.go_on = threading.Event()

    def ground(self, video, sentences, progress=None):
        self.asked.append((Path(video), sentences))
        if progress:  # As the real one asks; Gradio's own progress object is false.
            progress(0.5, MARKUP)
        while sentences == ["endless"]:
            progress(0.1, "Looking")
            time.sleep(0.05)
        if sentences == ["crash"]:
            self.go_on.wait(90)
            raise RuntimeError(MARKUP)
        return [[] if sentences == ["a unicorn"] else MOMENTS]


@pytest.fixture(scope="module")
def served():
    pytest.importorskip("gradio")
    grounder = FakeGrounder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", "")  # So there is no ffmpeg to lean on.
        patch.setenv("GRADIO_ALLOWED_PATHS", str(Path(__file__).parent))
        with serving(grounder, 0) as url:
            yield url, grounder, Path(os.environ["GRADIO_TEMP_DIR"])


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(
            executable_path=CHROMIUM,
            env=ENVIRONMENT,
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, served):
    """Fails any test in which the page asks for something elsewhere, or users' text runs."""
    page, asked = browser.new_page(viewport={"width": 1200, "height": 760}), []
    page.set_default_timeout(90_000)
    page.on("request", lambda request: asked.append(request.url))
    page.add_init_script(
        "window.refused = [];"
        "addEventListener('securitypolicyviolation', (event) => refused.push(event.blockedURI))"
    )
    page.goto(served[0])
    yield page
    assert [url for url in asked if not url.startswith((served[0], "data:", "blob:"))] == []
    assert page.evaluate("[window.refused, window.ran]") == [[], None]
    page.close()


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Four grey seconds with sound, in a format that no browser plays."""
    path = tmp_path_factory.mktemp("upload") / "my clip é.avi"
    pictures = [np.full((48, 64, 3), 90, np.uint8)] * 100
    return encode(path, pictures, codec="mpeg4", sound=(0, np.sin(np.arange(4 * 44100) / 20)))


def upload(page, path):
    page.locator("input[type=file]").first.set_input_files(path)
    page.locator(".file-preview").wait_for()


def ask(page, sentence, status, meanwhile=lambda: None):
    page.get_by_label("Sentence").fill(sentence)
    page.get_by_role("button", name="Find").click()
    meanwhile()
    page.wait_for_function(
        "(text) => [...document.querySelectorAll('textarea')].some((t) => t.value.includes(text))",
        arg=status,
    )
    return page.get_by_label("Status").input_value()


def played(page, name, point):
    """Wait for the clip to play to its end; its length, and the colour at a point of the video."""
    page.wait_for_function(
        "(name) => { const v = document.querySelector('video');"
        "return v?.currentSrc.endsWith(name) && v.ended }",
        arg=name,
    )
    return page.evaluate(
        """([x, y]) => {
          const video = document.querySelector('video'), canvas = new OffscreenCanvas(640, 480);
          const pen = canvas.getContext('2d');
          pen.drawImage(video, 0, 0);
          return [video.duration, [...pen.getImageData(10 * x, 10 * y, 1, 1).data.slice(0, 3)],
                  video.webkitAudioDecodedByteCount > 0];
        }""",
        point,
    )


def screenshot(page, name):
    if folder := os.environ.get("APP_SCREENSHOTS"):
        page.screenshot(path=Path(folder, name))


def test_upload_ask_click_play_and_download(page, served, video, tmp_path):
    _, grounder, folder = served
    upload(page, video)
    ask(page, MARKUP, "Found 2 moments.")
    path, sentences = grounder.asked[-1]
    assert sentences == [MARKUP] and path.read_bytes() == video.read_bytes()

    moments = page.locator(".moment")
    moments.nth(1).wait_for()
    assert moments.all_inner_texts() == [
        "1. 0:02.0 – 0:03.6, score 0.90",
        "2. 0:00.4 – 0:01.6, score 0.25",
    ]
    track, bar = (moments.first.locator(part).bounding_box() for part in (".track", ".bar"))
    shares = np.array([bar["x"] - track["x"], bar["width"]]) / track["width"]
    assert shares == pytest.approx([0.5, 0.4], abs=0.01)

    orange = pytest.approx([255, 150, 20], abs=25)
    assert played(page, "moment-1.mp4", [48, 24]) == [pytest.approx(1.6, abs=0.05), orange, True]
    moments.nth(1).click()
    assert played(page, "moment-2.mp4", [20, 24]) == [pytest.approx(1.2, abs=0.05), orange, True]
    screenshot(page, "found.png")

    with page.expect_download() as download:
        page.get_by_text("Download the JSON").click()
    download.value.save_as(tmp_path / "moments.json")
    line = json.loads((tmp_path / "moments.json").read_text())
    assert (line["query"], line["vid"]) == (MARKUP, "my clip é.avi")
    assert [moment["pred_tube"]["boxes"][0] for moment in line["moments"]] == list(BOXES)
    (whole,) = read_predictions(tmp_path / "moments.json")
    assert whole.windows.tolist() == [[2.0, 3.6, 0.9], [0.4, 1.6, 0.25]]
    assert whole.tube.start_frame == 50

    # The next question takes the last one's place, on the page and on the disk.
    assert len(list(folder.rglob("moment-*.mp4"))) == 2
    ask(page, "a unicorn", "Nothing found.")
    page.locator(".moment, video").first.wait_for(state="detached")
    assert list(folder.rglob("moment-*.mp4")) == []


def test_mistakes_failures_and_a_stop_are_shown_as_text(page, served, video, tmp_path):
    ask(page, "a man", "Upload a video first.")
    (tmp_path / "notes.mp4").write_text("not a video")
    upload(page, tmp_path / "notes.mp4")
    ask(page, "  ", "Type a sentence")
    assert ask(page, "a man", "notes.mp4").startswith("notes.mp4: ")
    page.get_by_label("Clear").first.click()
    upload(page, video)

    def see_progress():
        page.get_by_text(MARKUP).first.wait_for()
        screenshot(page, "progress.png")
        served[1].go_on.set()

    assert MARKUP in ask(page, "crash", "RuntimeError", see_progress)

    def press_stop():
        page.get_by_text("Looking").first.wait_for()
        page.get_by_role("button", name="Stop").click()

    ask(page, "endless", "Stopped.", press_stop)
    ask(page, "a man", "Found 2 moments.")


@pytest.mark.parametrize("name", ["whole.mp4", "whole.webm"])
def test_a_rendered_video_plays_in_the_browser(browser, video, tmp_path, name):
    moment = Prediction(0, np.array([[0, 4, 0.5]]), tube=Tube(0, np.tile(BOXES[0], (100, 1))))
    render_video(video, tmp_path / name, "A man waves.", moment, window=(0, 0.6))
    page = browser.new_page()
    page.goto((tmp_path / name).as_uri())
    page.evaluate("document.querySelector('video').play()")
    page.wait_for_function("document.querySelector('video').ended")
    facts = "v => [v.videoWidth, v.currentTime, v.webkitDecodedFrameCount > 0, v.error]"
    assert page.locator("video").evaluate(facts) == [640, pytest.approx(0.6, abs=0.05), True, None]
    page.close()


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    return response.status, response.read()


def test_only_the_page_itself_is_served(served):
    url = served[0]
    status, body = get(url, "/config", sec_fetch_site="same-origin")
    assert status == 200 and json.loads(body)["analytics_enabled"] is False
    assert get(url, "/", sec_fetch_site="cross-site")[0] == 200
    assert get(url, "/config", sec_fetch_site="cross-site")[0] == 403
    assert get(url, "/config", host="other.invalid")[0] == 400
    assert get(url, f"/gradio_api/file={__file__}")[0] == 403


@needs_gradio
def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in (taken.getsockname()[1], 70000):
            with pytest.raises(UserError, match=f"Port {port} cannot be used.*--port"):
                launch(FakeGrounder(), port)


def test_without_gradio_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(UserError, match=r'pip install "\.\[app\]"'):
        launch(FakeGrounder())


@needs_gradio
def test_a_killed_server_leaves_no_files_and_prints_no_result(tmp_path):
    program = "from mmground.apis.app import launch; launch(None, 0)"
    with subprocess.Popen(
        [sys.executable, "-c", program],
        env=ENVIRONMENT | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stderr.readline().startswith("Open http://127.0.0.1:")
            (folder,) = tmp_path.glob("mmground-app-*")
            (folder / "upload.mp4").touch()
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.communicate(timeout=60) == ("", "")
    assert server.returncode == 0 and list(tmp_path.iterdir()) == []
