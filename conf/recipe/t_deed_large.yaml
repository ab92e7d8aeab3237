# @package _global_
defaults:
  - t_deed
  - optional /published/t_deed_large@_global_: ${dataset}
