name: ???
root: ${oc.env:SPOTTING_DATA,data}/${.name}
help: ??? # how to get the data, shown when it is missing
reader: ??? # a function as `_target_`, and its options
splits: {train: train.json, val: val.json, test: test.json} # each a name, a list of them, or null
classes: null # by default, the ones that the files list

rate: null # frames per second; by default, every frame
stride: null # every so many frames; wins over `rate`
height: 224 # at most; frames are never enlarged
width: null # with it, frames are resized to exactly height x width
crop: null # the side of a square
