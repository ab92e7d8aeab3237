# @package _global_
device: auto # cpu, cuda or cuda:N

source:
  decoder: auto # dali or pyav
  workers: null # PyAV's processes; one for each core
  pipelines: null # DALI's pipelines; two for each NVDEC engine
