# @package _global_
# The next action, as in AVT (Girdhar and Grauman, 2021). recipe/anticipation.yaml holds its settings.
defaults:
  - /shared/unshifted
  - override /kind: anticipate
  - override /dataset: demo_actions
  - override /model/head: causal
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:anticipation}
