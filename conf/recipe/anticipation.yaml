# @package _global_
defaults:
  - _self_
  - optional /published/anticipation@_global_: ${dataset}

dataset: {height: null, side: 256, crop: 224}
model:
  dropout: 0.2
optim:
  lr: 1e-4
augment:
  random_crop: true
  flip: 0.5
