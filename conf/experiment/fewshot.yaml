# @package _global_
# A class for each clip, from a few examples. recipe/fewshot.yaml holds its settings.
defaults:
  - /shared/unshifted
  - override /kind: classify
  - override /dataset: demo_clips
  - override /model/head: linear
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:fewshot}
