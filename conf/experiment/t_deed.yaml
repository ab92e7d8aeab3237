# @package _global_
# T-DEED (Xarles et al., CVPRW 2024). recipe/t_deed.yaml holds what varies with the data set.
defaults:
  - override /model: regnety_002
  - override /model/head: sgp_mixer
  # Hydra resolves an interpolation last, when it knows the data set.
  - override /recipe: ${oc.decode:t_deed}

model:
  shift: gsf
  shift_stages: [3, 4]
