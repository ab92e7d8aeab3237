# @package _global_
defaults:
  - optional /recipe@_global_: ${dataset}
  - _self_
  - optional /published/t_deed@_global_: ${dataset}

task:
  dilate: 0
  displacement: 2
optim:
  lr: 8e-4
windows:
  overlap: 0.75
  flip: ${nonzero:${augment.flip}}
events:
  nms: soft
  window: 3
