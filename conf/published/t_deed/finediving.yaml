# @package _global_
_sgp_mixer: {levels: 2, kernel: 7, ratio: 4}
dataset: {height: 224, width: 224} # squeezed, as its frames were extracted
task: {displacement: 2}
