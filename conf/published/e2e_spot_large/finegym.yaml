# @package _global_
train: {epochs: 150}
