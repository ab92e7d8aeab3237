defaults: [/shared/spans@_here_, _self_]

name: segments
help: It needs train.csv, val.csv and test.csv, with the columns video, start, end and label.
reader:
  _target_: spotting.annotations.segments.read_segments
  videos: [videos, .] # the first that has a video gives it
  heads: [verb, noun] # columns of further labels
splits: {train: train.csv, val: val.csv, test: test.csv}
