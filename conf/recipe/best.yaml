# @package _global_
defaults:
  - /shared/best
  - optional /recipe@_global_: ${dataset} # what a data set needs for itself still holds
