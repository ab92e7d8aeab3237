# @package _global_
model:
  head: {levels: 3, kernel: 7, ratio: 4}
