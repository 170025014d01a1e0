_target_: src.models.lit_module.LitModule
_partial_: true # aeroexp passes num_classes
width: 16
optimizer:
  _target_: torch.optim.Adam
  _partial_: true
  lr: 0.01
scheduler:
  _target_: torch.optim.lr_scheduler.ReduceLROnPlateau
  _partial_: true
  patience: 5
