# @package _global_
# E2E-Spot with RegNetY-800MF.
defaults:
  - e2e_spot
  - override /model: regnety_008
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:e2e_spot_large}
