# @package _global_
train:
  epochs: 100
