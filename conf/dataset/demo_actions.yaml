defaults: [/shared/spans@_here_, _self_]

name: demo_actions
help: It is generated on first use, into a folder that can be written to.
reader:
  _target_: spotting.demo_shapes.read_demo_actions
splits: {train: train.csv, val: val.csv, test: test.csv}
