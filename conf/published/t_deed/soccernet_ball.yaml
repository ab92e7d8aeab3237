# @package _global_
_sgp_mixer: {levels: 2, kernel: 9, ratio: 4}
task: {displacement: 4}
dataset:
  reader: {resolutions: [720p]}
  rate: 12.5
  height: 448
train: {epochs: 35, batch_size: 4}
windows: {flip: false}
score: {tolerances: [0, 6, 12]}
events: {window: 12}
