# @package _global_
model:
  head: {levels: 2, kernel: 9, ratio: 4}
