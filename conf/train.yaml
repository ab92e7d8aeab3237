# What all kinds of run have, as in E2E-Spot's recipe; kind/ has the rest.
# Later entries of `defaults` win, and the command line wins over all.
defaults:
  - shared/command
  - shared/decode
  - model/regnety_002
  - model/head: gru # a group of its own, so that one head's options never reach another
  - _self_
  - kind: spot # an experiment chooses any other
  - dataset: demo
  - dataset@joint: null
  - optional recipe: ${dataset}
  - model: null
  - optional experiment: for/${dataset} # `best`, for your own data
  - logger: null
  - search: null

seed: 0
devices: 1
resume: null # a run folder to go on with
trust: false # let that run's config import classes from outside this package
start_from: null # a run or checkpoint whose weights to begin with
freeze: [] # parts of the model, such as [backbone.stem, backbone.s1]

train:
  epochs: 50
  batch_size: 8 # clips in a step, over all devices
  accumulate: 1 # parts into which each device splits its clips
  ema: 0 # the decay of a moving average of the weights, which is then what is scored and kept
  checkpoint_minutes: 10 # besides the one after each epoch
  precision: auto # bfloat16, float16 or float32
  fused: true # run RegNets through our own kernels
  compile: auto # torch.compile for what is not fused: true, false, or when it pays

optim:
  lr: 1e-3
  weight_decay: 0.01
  warmup_epochs: 3

augment:
  random_crop: true
  flip: 0.5
  upend: 0 # the chance of a flip from top to bottom
  quarter_turn: 0 # the chance of a turn by one, two or three quarters
  rotation: {p: 0, low: -10, high: 10} # in degrees
  zoom: {p: 0, low: 0.8, high: 1.25}
  pan: {p: 0, low: -0.1, high: 0.1} # along each side, as a share of it
  blur: {p: 0.25, low: 0.1, high: 2.0}
  hue: {p: 0.25, low: -0.2, high: 0.2}
  saturation: {p: 0.25, low: 0.7, high: 1.2}
  brightness: {p: 0.25, low: 0.7, high: 1.2}
  contrast: {p: 0.25, low: 0.7, high: 1.2}
  mixup: 0.2 # 0 for none

source:
  store: true
  quality: 90 # of the store's JPEGs
  resident_gib: null # a store this small stays on the device, decoded; by default 1/20 of a GPU

hydra:
  callbacks:
    summary:
      _target_: spotting.cli.sweep.Summary
  run:
    dir: runs/${dataset.name}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: runs/sweeps/${now:%Y-%m-%d_%H-%M-%S_%f}
  help:
    header: |
      Train a model, and test its best epoch.

        spotting train                                  the generated demo data set
        spotting train dataset=soccernet dataset.root=DIR
        spotting train dataset=osl dataset.root=DIR model=resnet18 train.epochs=12
        spotting train experiment=fewshot               or frames, or anticipation
        spotting train resume=RUN
        spotting train -m optim.lr=1e-3,3e-4 seed=0,1

      Choose among the configs for dataset, model, model/head, experiment, logger and search.
      Add --cfg job to list every option.
