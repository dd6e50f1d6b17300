# Table 3. The paper does not say which Qwen.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(front_end=dict(expander=dict(llm=dict(model="Qwen/Qwen1.5-7B-Chat"))))
