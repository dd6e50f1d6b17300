# Table 3.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(front_end=dict(expander=dict(llm=dict(model="meta-llama/Llama-2-7b-chat-hf"))))
