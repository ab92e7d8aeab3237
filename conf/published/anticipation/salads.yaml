# @package _global_
task: {monitor: top1}
