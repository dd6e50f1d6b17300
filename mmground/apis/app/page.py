"""The page's parts, and what each click does."""

import traceback
from pathlib import Path
from typing import Any

import gradio as gr

from mmground.apis.app.search import Search, StoppableFinder
from mmground.errors import UserError

HOUR = 3600
THEME = gr.themes.Default(
    font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
    font_mono=[gr.themes.Font("monospace")],
)
STYLE = """
#moments .moment { display: block; width: 100%; padding: 6px 8px; text-align: left;
  border-radius: 6px; background: none; cursor: pointer; }
#moments .moment:hover, #moments .moment[aria-pressed=true] { background: #ff961426; }
#moments .track { display: block; position: relative; height: 14px; background: #8884; }
#moments .bar { position: absolute; height: 100%; min-width: 4px; background: #ff9614; }
#moments span { font-weight: normal; }
#moments .ticks { display: flex; justify-content: space-between; padding: 0 8px; opacity: 0.7; }
"""
PICK_MOMENT = """
element.addEventListener("click", (event) => {
  const picked = event.target.closest(".moment");
  if (!picked) return;
  for (const one of element.querySelectorAll(".moment")) one.ariaPressed = one === picked;
  trigger("select", { rank: Number(picked.dataset.rank) });
});
"""


def build_page(grounder: StoppableFinder, folder: Path) -> gr.Blocks:
    """``folder`` must be Gradio's own, from which it serves files without copying them."""
    with gr.Blocks(
        title="mmground", analytics_enabled=False, delete_cache=(HOUR, 24 * HOUR)
    ) as page:
        gr.Markdown("# mmground\nUpload a video and say what to find. Click a moment to play it.")
        with gr.Row():
            with gr.Column(scale=2):
                # Not gr.Video, which takes only the formats that a browser plays.
                upload = gr.File(label="Video", height=140)
                sentence = gr.Textbox(
                    label="Sentence", placeholder="The woman in red opens the door.", max_lines=1
                )
                with gr.Row():
                    ask = gr.Button("Find", variant="primary", scale=3)
                    stop = gr.Button("Stop", scale=1, min_width=80)
                # A text box, as Gradio's pop-up messages are HTML.
                status = gr.Textbox(label="Status", interactive=False, max_lines=8)
                moments = gr.HTML(elem_id="moments", js_on_load=PICK_MOMENT)
                download = gr.DownloadButton("Download the JSON", interactive=False)
            with gr.Column(scale=3):
                player = gr.Video(
                    show_label=False,
                    interactive=False,
                    autoplay=True,
                    height="75vh",
                    buttons=["download"],
                )
        last = gr.State()
        results = [last, status, moments, download, player]

        def clear() -> list[Any]:
            return [None, "", "", gr.update(value=None, interactive=False), None]

        def find(video: str | None, text: str, progress: gr.Progress = gr.Progress()) -> Any:  # noqa: B008
            try:
                search = Search(grounder, video, text or "", folder, progress)
                ready = gr.update(value=str(search.write_json()), interactive=True)
                return [search, search.summary(), search.timeline(), ready, None]
            except Exception as error:
                return [None, _explained(error, video), *clear()[2:]]

        def play(search: Search | None, rank: int = 0) -> Any:
            if search is None or rank not in range(len(search.moments)):
                return gr.skip()
            try:
                return search.summary(), str(search.clip(rank))
            except Exception as error:
                return _explained(error, search.video), None

        def play_picked(search: Search | None, event: gr.EventData) -> Any:
            return play(search, event.rank)

        # One queue for all, so that no answer lands on a page that has since moved on.
        in_turn: dict[str, Any] = {"concurrency_id": "page", "api_visibility": "private"}
        playing: dict[str, Any] = {"outputs": [status, player], "show_progress_on": player}
        upload.change(clear, None, results, show_progress="hidden", **in_turn)
        gr.on(
            [ask.click, sentence.submit],
            find,
            [upload, sentence],
            results,
            show_progress_on=player,
            **in_turn,
        ).then(play, last, **playing, **in_turn)
        moments.select(play_picked, last, trigger_mode="multiple", **playing, **in_turn)
        stop.click(grounder.stop, queue=False, api_visibility="private")
    return page


def _explained(error: Exception, video: str | Path | None) -> str:
    """The message for the page, which names the upload as the user knows it."""
    message = str(error)
    if not isinstance(error, UserError):
        traceback.print_exception(error)
        message = f"That failed ({type(error).__name__}: {error}). The terminal has the details."
    return message.replace(str(video), Path(video).name) if video else message
