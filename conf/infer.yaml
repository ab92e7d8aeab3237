defaults:
  - shared/command
  - shared/decode
  - _self_

checkpoint: ??? # a run folder or a .pt file; a list of them is an ensemble
input: ??? # a video, a folder, a glob or a split file, or a list of them; - for standard input
output: predictions/${now:%Y-%m-%d_%H-%M-%S_%f}
videos: null # the folder of a split file's videos, if they are not beside it
head: null # which head of an OSL file, if it has several
trust: false # let the checkpoint import classes from outside this package

start: null # seconds, or a time such as 12:30.5
end: null
subtitles: false # write a WebVTT file for each video
clips: false # cut a clip around each event
clip_seconds: 4
follow: false # read a file that is still being written, and list its events as they come
patience: 10 # seconds without growth, after which that file counts as finished

# For a model that names clips or anticipates actions.
every: null # seconds between windows, to go through whole videos
features: null # the folder of features, if it was trained on some
extract: null # backbone or head: write those features of each video into the output

# Whatever is null stays as it was in training.
windows: {overlap: null, pad_tail: null, flip: null, multi_crop: null, batch_size: null}
events: {nms: null, window: null, threshold: null}

hydra:
  help:
    header: |
      Spot events in a video, a folder of videos, a split file or a stream, or name clips.

        spotting infer checkpoint=RUN input=match.mp4 output=OUT
        spotting infer checkpoint=best.pt 'input=videos/*.mp4' events.threshold=0.3
        spotting infer checkpoint=RUN input=match.mp4 start=12:00 end=15:00 subtitles=true clips=true
        spotting infer 'checkpoint=[RUN1,RUN2]' input=match.mp4 output=OUT
        ffmpeg -i CAMERA -f mpegts - | spotting infer checkpoint=RUN input=-

      Add --cfg job to list every option.
