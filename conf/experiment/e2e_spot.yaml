# @package _global_
# E2E-Spot (Hong et al., ECCV 2022). train.yaml and recipe/ hold the rest of its settings.
defaults:
  - override /model: regnety_002

train:
  map_epochs: 20
