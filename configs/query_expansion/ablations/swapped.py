# Table 3's noisy query. The paper does not give the share.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(pipeline=[dict(type="LoadExpansions"), dict(type="SwapDescriptions", share=0.5)])
