defaults:
  - shared/command
  - _self_

run: ??? # the other project's run folder, or one checkpoint in it
classes: null # a text file with one class a line, in the order of training
output: ??? # a new .pt file

# Whatever is null comes from the run's config, or else from `projects`, with a warning.
stride: null # the model saw every so many frames
rate: null # the frames that it saw in a second, so that video of another rate is matched
offset: null # steps by which it fires early
clip_length: null
height: null # at most, or exactly if there is a width
width: null # 0 keeps the shape
crop: null # the side of a square; 0 for none

# How each project prepares video and predicts, by the name that its configs give a data set.
projects:
  e2e_spot:
    usual: &usual
      rate: null
      offset: 0
      clip_length: 100
      height: 224
      width: 0
      crop: 0
      mean: [0.485, 0.456, 0.406]
      std: [0.229, 0.224, 0.225]
      overlap: 0.5
      flip: false
      nms: local
      window: 1
      order: null
    datasets:
      <<: &every_frame
        tennis: {stride: 1}
        fs_comp: {stride: 1}
        fs_perf: {stride: 1}
        finediving: {stride: 1}
        finegym: {stride: 1}
      finediving: {stride: 1, height: 256}
      soccernetv2: {stride: 12, rate: 2.08, window: 2, order: alphabetical}
      soccernet_ball: {stride: 1, rate: 25, window: 25, order: alphabetical}
  osl: # OSL-ActionSpotting and opensportslib
    usual: {<<: *usual, width: 398, window: 2, order: alphabetical}
    datasets: {}
  t_deed:
    usual: {<<: *usual, overlap: 0.75, flip: true, nms: soft, window: 3}
    datasets:
      <<: *every_frame
      finediving: {stride: 1, width: 224}
      finegym: {stride: 1, width: 224}
      soccernet: {stride: 12, rate: 2.08, overlap: 0.5, flip: false, window: 6, order: official}
      soccernetball: {stride: 2, rate: 12.5, height: 448, flip: false, window: 12, order: official}

hydra:
  help:
    header: |
      Convert a checkpoint of E2E-Spot, OSL-ActionSpotting, opensportslib or T-DEED.

        spotting import run=THEIR_RUN classes=class.txt output=model.pt
        spotting import run=THEIR_RUN/best_checkpoint.pt classes=class.txt stride=12 rate=2.08 output=model.pt

      Add --cfg job to list every option.
