# The paper's settings. For a served model:
# llm=dict(type="EndpointLLM", model="meta-llama/Meta-Llama-3-8B-Instruct", url="http://HOST/v1")
plugin = dict(
    model=dict(
        type="QueryExpansion",
        temporal=dict(global_weight=1.0, local_weight=1.0),
        labels=dict(threshold=0.8, scaling="max"),
        joint_offset=0,  # CLIP's features come before SlowFast's.
        loss_weight=1.0,
        reduction="sum",
    ),
    front_end=dict(
        expander=dict(
            type="QueryExpander",
            llm=dict(type="LocalLLM", model="meta-llama/Meta-Llama-3-8B-Instruct"),
            prompt="paper",
        )
    ),
    pipeline=[dict(type="LoadExpansions")],
)
