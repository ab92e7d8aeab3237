# @package _global_
model:
  head: {levels: 3, kernel: 5, ratio: 4}
task: {displacement: 1}
