device: cpu
source:
  decoder: auto
  workers: null
  pipelines: null
  store: true
  quality: 90
task:
  dilate: 0
  sigma: 0
  displacement: 0
  foreground_weight: 5
  focal_gamma: 0
score:
  metric: frames
  tolerances:
  - 0
  - 1
  - 2
  - 4
  grid: null
events:
  nms: local
  window: 1
  threshold: null
model:
  backbone: test_resnet
  pretrained: false
  options:
    channels:
    - 8
    - 8
    - 8
    - 8
    stem_width: 4
  shift: gsm
  shift_stages: null
  dropout: 0.5
  displacement: 0
  head:
    _target_: spotting.models.GRU
    layers: 1
    most_hidden: 4
seed: 0
devices: 1
resume: null
start_from: null
freeze: []
train:
  epochs: 2
  epoch_frames: 96
  batch_size: 4
  accumulate: 1
  val_share: 0.25
  map_epochs: null
  ema: 0
  checkpoint_minutes: 10
  precision: auto
  fused: true
  compile: auto
optim:
  lr: 0.001
  weight_decay: 0.01
  warmup_epochs: 3
clips:
  length: 8
  overhang: 5
  by_length: true
  event_share: 0
augment:
  random_crop: true
  flip: 0.5
  blur:
    p: 0.25
    low: 0.1
    high: 2.0
  hue:
    p: 0.25
    low: -0.2
    high: 0.2
  saturation:
    p: 0.25
    low: 0.7
    high: 1.2
  brightness:
    p: 0.25
    low: 0.7
    high: 1.2
  contrast:
    p: 0.25
    low: 0.7
    high: 1.2
  mixup: 0.2
windows:
  overlap: 0.5
  pad_tail: false
  flip: false
  multi_crop: false
  batch_size: 8
dataset:
  name: e2e
  root: data
  help: It needs class.txt, train.json, val.json and test.json, and videos/ or frames/.
  reader:
    _target_: spotting.annotations.read_e2e
    videos:
    - videos
    - frames
  splits:
    train: train.json
    val: val.json
    test: test.json
  classes: null
  rate: null
  stride: null
  height: 48
  width: null
  crop: null
  grid: null
