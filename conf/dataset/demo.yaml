defaults: [/shared/dataset@_here_, _self_]

name: demo
help: It is generated on first use, into a folder that can be written to.
reader:
  _target_: spotting.demo.read_demo
