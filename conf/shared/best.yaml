# @package _global_
# What cross-validation showed to help E2E-Spot's network. docs/recipes.md has the figures.
model:
  stagger: true
task:
  sigma: 0.8
clips:
  length: 50
train:
  map_epochs: 10
augment:
  rotation: {p: 0.5}
  zoom: {p: 0.8}
  pan: {p: 0.8}
windows:
  overlap: 0.75
  flip: ${nonzero:${augment.flip}} # only for a model that has seen mirror images
  batch_size: 16
events:
  nms: soft
  window: 3
