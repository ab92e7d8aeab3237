defaults: [/shared/spans@_here_, _self_]

name: salads
help: It needs mapping.txt, groundTruth/, the bundles in splits/, and the videos in videos/.
reader:
  _target_: spotting.annotations.bundles.read_bundle
  rate: 30 # of the frames that the labels count
  videos: [videos, rgb, .]
  labels: groundTruth
  form: frames # a class for each frame; or the original files: stamps, or Breakfast's ranges
splits: {train: splits/train.split1.bundle, val: null, test: splits/test.split1.bundle}
rate: 10
