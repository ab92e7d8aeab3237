# @package _global_
regions: {gap: 0.5}
task: {monitor: mean_top1}
