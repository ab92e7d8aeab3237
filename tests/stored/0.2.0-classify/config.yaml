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
  shift: none
  shift_stages: null
  dropout: 0
  head:
    _target_: spotting.models.Linear
seed: 0
devices: 1
resume: null
trust: false
start_from: null
freeze:
- backbone
train:
  epochs: 2
  batch_size: 4
  accumulate: 1
  ema: 0
  checkpoint_minutes: 10
  precision: auto
  fused: true
  compile: auto
optim:
  lr: 0.01
  weight_decay: 0.01
  warmup_epochs: 3
augment:
  random_crop: false
  flip: 0
  upend: 0
  quarter_turn: 0
  rotation:
    p: 0
    low: -10
    high: 10
  zoom:
    p: 0
    low: 0.8
    high: 1.25
  pan:
    p: 0
    low: -0.1
    high: 0.1
  blur:
    p: 0
    low: 0.1
    high: 2.0
  hue:
    p: 0
    low: -0.2
    high: 0.2
  saturation:
    p: 0
    low: 0.7
    high: 1.2
  brightness:
    p: 0
    low: 0.7
    high: 1.2
  contrast:
    p: 0
    low: 0.7
    high: 1.2
  mixup: 0
dataset:
  side: 32
  features: null
  feature_rate: null
  name: segments
  root: data
  help: It needs train.csv, val.csv and test.csv, with the columns video, start, end
    and label.
  reader:
    _target_: spotting.annotations.segments.read_segments
    videos:
    - videos
    - .
    heads:
    - verb
    - noun
  splits:
    train: train.csv
    val: val.csv
    test: test.csv
  classes: null
  rate: null
  stride: null
  height: null
  width: null
  crop: 32
samples:
  shots: null
  repeat: 1
  balanced: false
  only:
    train: null
    val: null
    test: null
  on_error: raise
regions:
  edit: null
  hop: null
clips:
  length: 2
  pick: segments
  anchor: random
  rate: null
  subclips:
    frames: null
    stride: 1
  edit: null
task:
  heads: null
  monitor: top1
  teacher:
    file: null
    array: outputs
    holds: probabilities
    key: id
    weight: 1
    temperature: 1
windows:
  flip: false
  multi_crop: false
  batch_size: 32
kind: classify
