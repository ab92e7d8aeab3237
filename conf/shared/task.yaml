# @package _global_
task:
  dilate: 0 # steps on either side of an event that get its class
  sigma: 0 # in steps: labels fade out as a Gaussian
  displacement: 0 # steps on either side of an event that get its class and learn to point at it
  foreground_weight: 5
  focal_gamma: 0 # 0 for plain cross-entropy
  heads: {} # further labels of an event, as in +task.heads.team=[left,right]
  mirror: {left: right} # pairs of labels or classes that a flip swaps
