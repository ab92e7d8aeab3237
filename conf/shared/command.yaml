# @package _global_
# Hydra writes nothing of its own: each command decides what goes into its output.
defaults:
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
