# @package _global_
defaults: [/shared/tiny, _self_]

dataset: {side: 48, crop: 48}
regions: {gap: 0.5, observe: 1}
clips: {length: 4, rate: 4}
model:
  dropout: 0
  head: {layers: 1, width: 64, dropout: 0}
task: {monitor: top1}
train: {epochs: 8, batch_size: 16}
optim: {lr: 2e-3}
