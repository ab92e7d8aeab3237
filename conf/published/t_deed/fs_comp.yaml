# @package _global_
_sgp_mixer: {levels: 3, kernel: 5, ratio: 4}
task: {displacement: 1}
