defaults: [/shared/spans@_here_, _self_]

name: rulstm
help: It needs RULSTM's training.csv, validation.csv and actions.csv, and the videos in videos/.
reader:
  _target_: spotting.annotations.kitchens.read_rulstm
  videos: [videos, .]
splits: {train: training.csv, val: validation.csv, test: null}
rate: 10
