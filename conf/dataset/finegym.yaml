defaults: [e2e, _self_]

name: finegym
help: |
  Take the labels from data/finegym of https://github.com/jhong93/spot, which also says how to get
  the footage. Put a video or a folder of frames for each clip in videos/ or frames/ beside them.
crop: 224
