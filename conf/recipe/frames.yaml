# @package _global_
defaults:
  - _self_
  - optional /published/frames@_global_: ${dataset}

dataset: {height: 224, width: 224}
clips:
  length: 1
train:
  batch_size: 64
windows:
  batch_size: 64
augment:
  flip: 0.5
  upend: 0.5
  quarter_turn: 0.75
  rotation: {p: 1}
  brightness: {p: 1, low: 0.8, high: 1.2}
