# @package _global_
score:
  tolerances: [0, 1, 2, 4] # in sampled frames

events:
  nms: local # none, greedy or soft
  window: 1
  threshold: null # the one with the best F1 on validation
