defaults: [/shared/dataset@_here_, _self_]

name: osl
help: It needs train.json, val.json and test.json in OSL JSON, and the videos that they name.
reader:
  _target_: spotting.annotations.read_osl
  videos: [., videos]
  head: null
