# @package _global_
model:
  head: {levels: 3, kernel: 11, ratio: 4}
