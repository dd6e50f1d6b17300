_base_ = ["../_base_/front_ends/xclip.py", "../_base_/runtime.py"]

# For tools/test.py; `mmground ground` needs no data set.
data_root = "data/custom"
ann_files = dict(test="val.jsonl")

front_end = dict(
    parser=dict(type="RuleParser"),
    search=dict(
        type="TubeSearch",
        index=dict(
            type="BoxIndex",
            finder=dict(type="PatchFinder", detector=dict(type="OwlViT", threshold=0.02)),
            camera=dict(type="CameraMotion"),
            crops=dict(type="XCLIPEncoder", batch_size=16),
            rate=5,
        ),
        tracker=dict(type="BoTSORT", high_score=0.25, new_track_score=0.25, low_score=0.1),
        whole_seconds=120,
        best_chunks=9,
    ),
)

model = dict(
    type="ZeroShot",
    # The first four cues are logarithms already. The crop and the scene share CLIP's scale of 100.
    weights=dict(noun=1, phrase=1, company=1, size=1, crop=50, scene=50, movement=3, side=3),
    # Along one track CLIP's scores swing with pose and blur, so there they count for half.
    action_weights=dict(company=1, crop=25, scene=25, movement=3),
    min_score=0.05,
)
pipeline = [dict(type="SearchTubelets")]
