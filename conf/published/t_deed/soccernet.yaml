# @package _global_
_sgp_mixer: {levels: 3, kernel: 9, ratio: 4}
task: {displacement: 3}
train: {epochs: 100}
optim: {warmup_epochs: 6}
clips: {event_share: 1}
windows: {overlap: 0.5, flip: false}
events: {window: 6}
