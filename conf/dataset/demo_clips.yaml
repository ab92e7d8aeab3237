defaults: [/shared/spans@_here_, _self_]

name: demo_clips
help: It is generated on first use, into a folder that can be written to.
reader:
  _target_: spotting.demo_shapes.read_demo_clips
splits: {train: train.txt, val: val.txt, test: test.txt}
