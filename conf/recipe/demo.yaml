# @package _global_
# Small enough to learn from nothing on two CPU cores.
model:
  backbone: test_resnet
  pretrained: false
  dropout: 0.1
train:
  epochs: 3
  epoch_frames: 11200
  val_share: 0.1
optim:
  lr: 4e-3
  warmup_epochs: 0.5
clips:
  length: 16
  overhang: 2
augment:
  mixup: 0
