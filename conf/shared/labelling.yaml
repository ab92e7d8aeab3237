# @package _global_
# What classification and anticipation share.
defaults: [arrays@dataset, _self_]

samples:
  shots: null # train on so many of each class, drawn by the seed
  repeat: 1 # an epoch has this many samples for each clip or segment; may be below 1
  balanced: false # draw each class equally often
  only: {train: null, val: null, test: null} # ids, as a list or a file with one a line
  on_error: raise # or replace: go on without the videos that cannot be read

regions:
  edit: null # a function of your own, from a region to another or to None

clips:
  length: 16
  pick: segments # a frame from each of `length` equal parts; or strided: frames in a row
  anchor: random # first, centre or last; outside training, random is centre
  rate: null # frames per second of a strided clip; by default, the data set's
  subclips: {frames: null, stride: 1} # runs of so many frames, whose features make one step
  edit: null # a function of your own, from a training region and a generator to a region

task:
  heads: null # the labels to learn, the main one first; by default, all
  monitor: top1 # the validation score that picks the best epoch
  teacher:
    file: null # an .npz file of `ids` and outputs to imitate, such as a run's scores.npz
    array: outputs
    holds: probabilities # logits or features
    key: id # or history
    weight: 1
    temperature: 1

windows:
  flip: false # also score the mirror image
  multi_crop: false # also score crops at both ends
  batch_size: 32

train:
  batch_size: 32

model:
  dropout: 0

augment:
  random_crop: false
  flip: 0
  blur: {p: 0}
  hue: {p: 0}
  saturation: {p: 0}
  brightness: {p: 0}
  contrast: {p: 0}
  mixup: 0
