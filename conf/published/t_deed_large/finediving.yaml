# @package _global_
_sgp_mixer: {levels: 3, kernel: 7, ratio: 4}
