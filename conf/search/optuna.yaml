# @package _global_
# Needs hydra-optuna-sweeper. It maximises validation mAP.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0
    params:
      optim.lr: tag(log, interval(1e-4, 3e-3))
      task.dilate: choice(0, 1)
      augment.mixup: choice(0, 0.2)
