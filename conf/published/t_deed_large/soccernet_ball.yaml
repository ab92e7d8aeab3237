# @package _global_
train: {batch_size: 2}
