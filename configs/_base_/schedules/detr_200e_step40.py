_base_ = ["detr_200e.py"]

optim_wrapper = dict(optimizer=dict(lr=2e-4))
param_scheduler = [dict(type="StepLR", step_size=40, gamma=0.1)]
