# @package _global_
defaults:
  - _self_
  - optional /published/fewshot@_global_: ${dataset}

freeze: [backbone] # a linear probe; [] to fine-tune
dataset: {height: null, side: 224, crop: 224}
optim:
  lr: 1e-2
