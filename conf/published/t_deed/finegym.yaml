# @package _global_
_sgp_mixer: {levels: 3, kernel: 11, ratio: 4}
dataset: {width: 224} # squeezed, as its frames were extracted
task: {displacement: 0}
train: {epochs: 100}
optim: {warmup_epochs: 6}
