defaults: [e2e, _self_]

name: fs_comp
help: |
  Take the labels from data/fs_comp of https://github.com/jhong93/spot, which also says how to get
  the footage. Put a video or a folder of frames for each clip in videos/ or frames/ beside them.
crop: 224
