# Training's options are all here, so that the pictures show what it would see.
defaults: [train, _self_]

output: checks/${dataset.name} # a folder
samples: 8 # rows in each sheet of pictures; 0 for none
every_frame: false # decode all of each video, and not only its first, middle and last frame

hydra:
  run:
    dir: .
  help:
    header: |
      List every problem of a data set, count its classes, and draw its labels on their frames.

        spotting check dataset=csv dataset.root=DIR
        spotting check dataset=csv dataset.root=DIR augment.flip=0 samples=16 seed=1
        spotting check dataset=soccernet dataset.root=DIR every_frame=true

      It exits with 1 if there are errors. Add --cfg job to list every option.
