# @package _global_
_sgp_mixer: {levels: 3, kernel: 9, ratio: 4}
