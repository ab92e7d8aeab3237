# @package _global_
task:
  submission: {version: "0.1"}
