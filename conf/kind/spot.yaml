# @package _global_
defaults: [/shared/task, /shared/scoring, _self_]

kind: spot
joint: null # a second data set to train on, chosen by dataset@joint=NAME

model:
  stagger: false # take each frame's red from the one before, and its blue from the one after
  displacement: ${task.displacement}

train:
  epoch_frames: 500000
  val_share: 0.25 # clips for the validation loss, as a share of an epoch's
  map_epochs: null # measure validation mAP in only so many final epochs

clips:
  length: 100
  overhang: 5 # steps by which a clip may reach past either end of its video
  by_length: true # draw videos in proportion to their length, not equally
  event_share: 0 # the share of clips that are placed around an event

windows:
  overlap: 0.5
  pad_tail: false # pad the last window, where the default moves it back to fit
  flip: false # also score the mirror image
  multi_crop: false # also score crops at both ends
  batch_size: 8
