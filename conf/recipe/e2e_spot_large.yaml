# @package _global_
defaults:
  - optional /recipe@_global_: ${dataset}
  - optional /published/e2e_spot_large@_global_: ${dataset}
