# @package _global_
defaults: [/shared/tiny, _self_]

freeze: []
dataset: {side: 48, crop: 48}
samples: {shots: 8, repeat: 4}
clips: {length: 4}
train: {epochs: 12, batch_size: 16}
augment: {flip: 0.5, hue: {p: 1, low: -0.5, high: 0.5}}
