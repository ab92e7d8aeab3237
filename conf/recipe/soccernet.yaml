# @package _global_
train:
  epochs: 100
  map_epochs: 20
events:
  window: 2
