# @package _global_
# A class for each clip, from one random frame. recipe/frames.yaml holds its settings.
defaults:
  - /shared/unshifted
  - override /kind: classify
  - override /dataset: demo_clips
  - override /model/head: linear
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:frames}
