_base_ = ["cpu.py"]

front_end = dict(
    search=dict(
        index=dict(
            finder=dict(
                _delete_=True,
                type="PromptedFinder",
                detector=dict(type="HFGroundingDINO", box_threshold=0.2, phrase_threshold=0.2),
            ),
            crops=dict(batch_size=32),
            max_crops=32,
        ),
        tracker=dict(high_score=0.5, new_track_score=0.5, low_score=0.2),
        whole_seconds=300,
        best_chunks=18,
    )
)

model = dict(min_score=0.3)
