# For little data, and an LLM that runs on a CPU.
_base_ = ["query_expansion.py"]

plugin = dict(
    model=dict(loss_weight=4.0, reduction="mean"),
    front_end=dict(
        expander=dict(llm=dict(model="HuggingFaceTB/SmolLM2-360M-Instruct"), prompt="small_model")
    ),
)
