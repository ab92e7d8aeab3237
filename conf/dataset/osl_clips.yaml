defaults: [/shared/spans@_here_, _self_]

name: osl_clips
help: It needs train.json, val.json and test.json in OSL's JSON for classification, and the clips.
reader:
  _target_: spotting.annotations.osl_clips.read_osl_clips
  videos: [., videos]
