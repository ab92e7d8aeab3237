defaults: [/shared/spans@_here_, _self_]

name: epic100
help: |
  It needs the CSV files of github.com/epic-kitchens/epic-kitchens-100-annotations, and the videos
  as videos/P01/P01_11.MP4.
reader:
  _target_: spotting.annotations.kitchens.read_epic
  videos: [videos, .]
splits:
  train: EPIC_100_train.csv
  val: EPIC_100_validation.csv
  test: EPIC_100_test_timestamps.csv
rate: 10
