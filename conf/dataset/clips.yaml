defaults: [/shared/spans@_here_, _self_]

name: clips
help: It needs train.txt, val.txt and test.txt, with a line of `path,label` for each clip.
reader:
  _target_: spotting.annotations.lists.read_list
  videos: [., videos]
  unit: seconds # or frames: of a start and an end after the label
splits: {train: train.txt, val: val.txt, test: test.txt} # a list, or a folder of classes
