# @package _global_
model:
  head: {levels: 3, kernel: 11, ratio: 2}
task: {displacement: 1}
