# @package _global_
# As optuna.yaml, for clips and anticipation. It maximises the validation score of task.monitor.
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
      optim.lr: tag(log, interval(3e-5, 3e-2))
      model.dropout: choice(0, 0.2, 0.5)
