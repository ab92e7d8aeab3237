# @package _global_
score:
  metric: at1
  tolerances: [0, 12, 24] # about half a second, and a second
events:
  window: 25
