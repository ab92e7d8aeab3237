defaults: [e2e, _self_]

name: finediving
help: |
  Take the labels from data/finediving of https://github.com/jhong93/spot, which also says how to get
  the footage. Put a video or a folder of frames for each clip in videos/ or frames/ beside them.
height: 256 # as the frames come
crop: 224
