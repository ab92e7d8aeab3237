# @package _global_
train:
  epochs: 100
  map_epochs: 20
score:
  metric: tight
events:
  window: 2
