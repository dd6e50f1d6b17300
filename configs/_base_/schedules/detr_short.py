_base_ = ["detr_200e.py"]

optim_wrapper = dict(optimizer=dict(lr=2e-4))
# The decay ends with the last epoch, however many there are.
param_scheduler = [dict(type="CosineAnnealingLR")]
train_cfg = dict(max_epochs=20, val_interval=5)
