# @package _global_
defaults: [/shared/tiny, _self_]

dataset: {height: 48, width: 48}
samples: {repeat: 8}
train: {epochs: 8, batch_size: 32}
