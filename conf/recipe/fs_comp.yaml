# @package _global_
task:
  dilate: 1
