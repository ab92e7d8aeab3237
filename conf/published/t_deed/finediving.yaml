# @package _global_
_sgp_mixer: {levels: 2, kernel: 7, ratio: 4}
task: {displacement: 2}
