# @package _global_
# An experiment's, so that it holds whichever model is chosen.
model:
  shift: none
