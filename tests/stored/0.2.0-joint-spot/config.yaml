device: cpu
source:
  decoder: auto
  workers: null
  pipelines: null
  store: true
  quality: 90
  resident_gib: null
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
  head:
    _target_: spotting.models.GRU
    layers: 1
    most_hidden: 4
  stagger: true
  displacement: 0
seed: 0
devices: 1
resume: null
trust: false
start_from: null
freeze: []
train:
  epochs: 2
  batch_size: 4
  accumulate: 1
  ema: 0
  checkpoint_minutes: 10
  precision: auto
  fused: true
  compile: auto
  epoch_frames: 96
  val_share: 0.25
  map_epochs: 10
optim:
  lr: 0.001
  weight_decay: 0.01
  warmup_epochs: 3
augment:
  random_crop: true
  flip: 0.5
  upend: 0
  quarter_turn: 0
  rotation:
    p: 0.5
    low: -10
    high: 10
  zoom:
    p: 0.8
    low: 0.8
    high: 1.25
  pan:
    p: 0.8
    low: -0.1
    high: 0.1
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
task:
  dilate: 0
  sigma: 0.8
  displacement: 0
  foreground_weight: 5
  focal_gamma: 0
  heads:
    team:
    - left
    - right
  mirror:
    left: right
score:
  metric: frames
  tolerances:
  - 0
  - 1
  - 2
  - 4
  grid: null
events:
  nms: soft
  window: 3
  threshold: null
kind: spot
joint:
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
  stride: 2
  height: 48
  width: null
  crop: null
  grid: null
clips:
  length: 8
  overhang: 5
  by_length: true
  event_share: 0
windows:
  overlap: 0.75
  pad_tail: false
  flip: true
  multi_crop: false
  batch_size: 16
dataset:
  name: csv
  root: data
  help: It needs events.csv, with the columns video, time and label, and the videos
    in videos/.
  reader:
    _target_: spotting.annotations.read_csv
    events: events.csv
    videos:
    - videos
    - frames
    - .
    shares:
      val: 0.15
      test: 0.15
    seed: 0
  splits:
    train: train.csv
    val: val.csv
    test: test.csv
  classes: null
  rate: null
  stride: null
  height: 48
  width: null
  crop: null
  grid: null
