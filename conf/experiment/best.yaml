# @package _global_
# Our own recipe. shared/best.yaml holds its settings.
defaults:
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:best}
