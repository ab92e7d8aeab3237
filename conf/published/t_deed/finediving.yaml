# @package _global_
model:
  head: {levels: 2, kernel: 7, ratio: 4}
task: {displacement: 2}
