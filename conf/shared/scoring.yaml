# @package _global_
score:
  metric: frames # picks the best epoch; or SoccerNet's tight, loose or at1
  tolerances: [0, 1, 2, 4] # in sampled frames
  grid: ${oc.select:dataset.grid,null}

events:
  nms: local # none, greedy or soft
  window: 1
  threshold: null # the one with the best F1 on validation
