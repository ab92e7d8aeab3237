# @package _global_
_sgp_mixer: {levels: 2, kernel: 9, ratio: 4}
