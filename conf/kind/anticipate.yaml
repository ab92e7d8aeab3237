# @package _global_
defaults: [/shared/labelling, _self_]

kind: anticipate

regions:
  gap: 1 # seconds from the cut-off to the action; null to recognise the action itself
  observe: 10 # seconds before the cut-off
  context: frame # drop a sample with less than a frame, a `window` or so many seconds before it

samples:
  every: null # also train on an unlabelled window that ends every so many seconds
  spans: true # false to train on those windows alone

clips:
  length: 10
  pick: strided
  anchor: last
  rate: 1

task:
  monitor: recall5
  step_weight: 1 # of the loss on what each earlier step anticipates
  future_weight: 1 # of the error in the next step's features
  submission: null # such as {version: "0.2", sls_pt: 1, sls_tl: 3, sls_td: 3}, for EPIC-Kitchens
