defaults: [epic100, _self_]

name: epic55
help: |
  It needs the CSV files of github.com/epic-kitchens/epic-kitchens-55-annotations, and the videos
  as videos/P01/P01_11.MP4. The data set has no validation split of its own.
splits:
  train: EPIC_train_action_labels.csv
  val: null
  test: [EPIC_test_s1_timestamps.csv, EPIC_test_s2_timestamps.csv]
