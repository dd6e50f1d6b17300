# The paper's front end. It asks GPT-3.5 for its parses; docs/language.md shows how to name an
# endpoint in place of this local model.
front_end = dict(
    detector=dict(type="MMDetGroundingDINO", frame_step=5, box_threshold=0.4, phrase_threshold=0.4),
    camera=dict(type="CameraMotion"),
    tracker=dict(type="BoTSORT", high_score=0.4, new_track_score=0.4),
    clips=dict(type="I3D", clip_seconds=0.64),
    words=dict(type="GloVe"),
    parser=dict(type="LLMParser", llm=dict(type="LocalLLM", model="Qwen/Qwen2.5-7B-Instruct")),
)
