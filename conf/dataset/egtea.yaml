defaults: [rulstm, _self_]

name: egtea
help: It needs RULSTM's training1.csv, validation1.csv and actions.csv, and the videos in videos/.
splits: {train: training1.csv, val: null, test: validation1.csv} # the first of three folds
rate: 12
