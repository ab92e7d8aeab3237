defaults: [/shared/dataset@_here_, _self_]

name: csv
help: It needs events.csv, with the columns video, time and label, and the videos in videos/.
reader:
  _target_: spotting.annotations.read_csv
  events: events.csv # for the splits that have no table of their own
  videos: [videos, frames, .]
  shares: {val: 0.15, test: 0.15} # of the videos, where no `split` column says
  seed: 0 # of that split; training has its own
splits: {train: train.csv, val: val.csv, test: test.csv}
