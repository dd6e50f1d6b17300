_base_ = ["trg.py"]

pipeline = [*_base_.pipeline, dict(type="SoftLabelFilter", steady_share=0.7, phase="srm")]
