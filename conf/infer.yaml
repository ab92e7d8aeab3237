defaults:
  - shared/command
  - shared/decode
  - _self_

checkpoint: ??? # a run folder or a .pt file; a list of them is an ensemble
input: ??? # a video, a folder or a split file
output: predictions/${now:%Y-%m-%d_%H-%M-%S}
videos: null # the folder of a split file's videos, if they are not beside it
head: null # which head of an OSL file, if it has several
trust: false # let the checkpoint import classes from outside this package

# Whatever is null stays as it was in training.
windows: {overlap: null, pad_tail: null, flip: null, multi_crop: null, batch_size: null}
events: {nms: null, window: null, threshold: null}

hydra:
  help:
    header: |
      Spot events in a video, a folder of videos or a split file.

        spotting infer checkpoint=RUN input=match.mp4 output=OUT
        spotting infer checkpoint=best.pt input=videos/ events.threshold=0.3 windows.flip=true
        spotting infer 'checkpoint=[RUN1,RUN2]' input=match.mp4 output=OUT

      Add --cfg job to list every option.
