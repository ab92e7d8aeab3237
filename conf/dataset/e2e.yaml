defaults: [/shared/dataset@_here_, _self_]

name: e2e
help: It needs class.txt, train.json, val.json and test.json, and videos/ or frames/.
reader:
  _target_: spotting.annotations.read_e2e
  videos: [videos, frames]
