# @package _global_
# T-DEED with RegNetY-800MF.
defaults:
  - t_deed
  - override /model: regnety_008
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:t_deed_large}
