# @package _global_
_sgp_mixer: {levels: 3, kernel: 11, ratio: 4}
