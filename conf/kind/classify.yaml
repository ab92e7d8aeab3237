# @package _global_
defaults: [/shared/labelling, _self_]

kind: classify

regions:
  hop: null # cut each clip into samples of clips.length frames, one every so many frames
